#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/input.hpp"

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
    input_.declare(options, "Points with the columns that the run had");
    output_.declare(options);
  }

  void run(const Invocation& invocation) override {
    std::error_code absent;
    if (std::filesystem::equivalent(folder_, output_.path, absent)) {
      throw InputError("-o names the run that predict reads, and would replace it");
    }
    Run run(invocation, output_);
    SavedRun saved = read_run(MPI_COMM_WORLD, folder_);
    run.watch().lap("read");
    const Input input = input_.load_points(run, true);
    const KMeansResult result = input_.naming_file([&] {
      saved.centers = in_order(saved, input.columns);
      return predict(MPI_COMM_WORLD, input.rows(), saved);
    });
    run.watch().lap(result.seconds);
    run.write_labels(result.labels, result.sizes);
    if (saved.centers.rows == saved.n_clusters) {
      run["inertia"] = result.inertia;
      run.show("inertia", fmt::format("{:.9g}", result.inertia));
    }
    run.finish();
  }

 private:
  /// The centres with their columns in the order of `names`, where both sides have names.
  static Matrix<double> in_order(const SavedRun& saved, const std::vector<std::string>& names) {
    if (names.empty() || saved.columns.empty() || names == saved.columns) return saved.centers;
    const bool unique = std::ranges::all_of(
        names, [&](const auto& name) { return std::ranges::count(names, name) == 1; });
    if (!unique || !std::ranges::is_permutation(names, saved.columns) ||
        std::ssize(names) != saved.centers.cols) {
      throw InputError(fmt::format("the columns are {}, but the run had {}", fmt::join(names, ", "),
                                   fmt::join(saved.columns, ", ")));
    }
    Matrix<double> centers = saved.centers;
    for (Index j = 0; j < centers.cols; ++j) {
      const Index from = std::ranges::find(saved.columns, names[j]) - saved.columns.begin();
      for (Index c = 0; c < centers.rows; ++c) centers(c, j) = saved.centers(c, from);
    }
    return centers;
  }

  std::string folder_;
  InputOptions input_;
  OutputOptions output_;
};

}  // namespace

std::unique_ptr<Command> predict_command() {
  return std::make_unique<Predict>();
}

}  // namespace rowflock::cli
