#include "cli/commands.hpp"
#include "cli/graph_input.hpp"
#include "cli/report.hpp"
#include "cli/spectrum.hpp"
#include "report/saved_run.hpp"

namespace rowflock::cli {
namespace {

class Spectral final : public Command {
 public:
  About about() const override {
    return {"spectral", "Cluster a graph or points by the eigenvectors of a Laplacian",
            "  mpirun -np 4 rowflock spectral moons.npy -k 2\n"
            "  rowflock spectral friends.tsv --as edges -k 11",
            true};
  }

  void declare(Options& options) override {
    options.required("-k", k_, "Number of clusters, or auto to read it from the spectrum");
    options.value("--max-k", spectral_.max_clusters, "The most that -k auto considers");
    options.value("--regularize", regularize_,
                  "τ to add to the degrees; auto adds none, and sets strays aside");
    declare_eigen_options(options, spectral_.laplacian, spectral_.eigen);
    input_.declare_points_or_graph(options);
    output_.declare(options);
  }

  void run(const Invocation& invocation) override {
    spectral_.n_clusters = parse_or_auto<Label>("-k", k_);
    spectral_.regularization = parse_or_auto<double>("--regularize", regularize_);
    if (spectral_.n_clusters) invocation.options.refuse_any({"--max-k"}, "without -k auto");
    LongRun run(invocation, output_);
    spectral_.checkpoints = run.checkpoints();
    spectral_.seed = output_.seed;
    spectral_.eigen.petsc_arguments = invocation.petsc_arguments;
    Input input =
        input_.load(invocation.options, run, spectral_.n_clusters.value_or(spectral_.max_clusters));
    Graph graph = input_.take_graph(input, run);
    const SpectralResult result = input_.file.naming_file(
        [&] { return spectral(MPI_COMM_WORLD, std::move(graph), spectral_); });
    run.watch().lap(result.seconds);

    describe(result.graph, result.spectrum, run);
    const auto of_points = input_.explain(input, result.labels, result.sizes, run);
    run.write_labels(result.labels, result.sizes);
    run.write_rows("embedding", result.embedding, "v");
    if (!spectral_.n_clusters && std::ssize(result.sizes) == spectral_.max_clusters) {
      run.note("-k auto reached --max-k, so there may be more clusters");
    }
    run["strays"] = result.strays;
    if (result.strays > 0)
      run.show("strays", fmt::format("{}, labelled as what they hang from", result.strays));
    run["regularize"] = result.spectrum.regularization;
    if (!of_points) {
      const std::vector<std::string> axes = numbered("eigenvector ", result.embedding.cols);
      plot(run, {result.embedding, result.labels, result.sizes}, {axes}).subject =
          "Vertices in spectral coordinates";
    } else {
      plot(run, input, *of_points);
      write_landmarks(MPI_COMM_WORLD, choose_landmarks(MPI_COMM_WORLD, input.rows(), result.labels),
                      run.folder());
    }
    run.finish();
  }

 private:
  GraphInput input_;
  LongRunOptions output_;
  SpectralOptions spectral_;
  std::string k_;
  std::string regularize_ = "auto";
};

}  // namespace

std::unique_ptr<Command> spectral_command() {
  return std::make_unique<Spectral>();
}

}  // namespace rowflock::cli
