#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/input.hpp"
#include "cli/nearest.hpp"
#include "cli/report.hpp"
#include "core/metric_names.hpp"
#include "jobs/footprint.hpp"
#include "report/summary_keys.hpp"

namespace rowflock::cli {
namespace {

class Predict final : public Command {
 public:
  About about() const override {
    return {"predict", "Label new points by an earlier run",
            "  rowflock predict run new_points.csv -o predicted"};
  }

  void declare(Options& options) override {
    options.required("run", folder_, "The earlier run's folder");
    nearest_.declare(options);
    input_.declare(options, "Points with the columns that the run had");
    input_.declare_memory(options);
    output_.declare(options);
  }

  void run(const Invocation& invocation) override {
    std::error_code absent;
    if (std::filesystem::equivalent(folder_, output_.path, absent)) {
      throw InputError("-o names the run that predict reads, and would replace it");
    }
    PredictOptions options{nearest_.search, nearest_.n_nearest()};
    Run run(invocation, output_);
    const SavedRun saved = read_run(MPI_COMM_WORLD, folder_);
    run.watch().lap("read");
    input_.follow(saved, invocation.options);
    input_.read.storage = Storage::streamed;
    input_.read.footprint = jobs::predict_footprint(options, saved.metric, saved.centers.rows);
    const Input input = input_.load(invocation.options, run, saved.metric);
    options.memory = input_.read.memory;
    run[key::metric] = name_of(saved.metric);
    const KMeansResult result =
        input_.naming_file([&] { return predict(MPI_COMM_WORLD, input.rows(), saved, options); });
    result.seconds.empty() ? run.watch().lap("assign") : run.watch().lap(result.seconds);
    const report::Clustering clustering{input.rows(), result.labels,  result.sizes,
                                        saved.metric, &saved.centers, result.costs};
    // Landmarks are no centres, and the clusters' means would take further passes and memory.
    if (!saved.has_landmarks) explain(run, input, clustering, saved.scaling);
    plot(run, input, clustering);
    run.write_labels(result.labels, result.sizes);
    run.count_passes(input);
    write_nearest(result, run);
    if (saved.centers.rows == saved.n_clusters) {
      run["inertia"] = result.inertia;
      run.show("inertia", fmt::format("{:.9g}", result.inertia));
    }
    run.finish();
  }

 private:
  std::string folder_;
  NearestOptions nearest_;
  InputOptions input_;
  OutputOptions output_;
};

}  // namespace

std::unique_ptr<Command> predict_command() {
  return std::make_unique<Predict>();
}

}  // namespace rowflock::cli
