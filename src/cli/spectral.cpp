#include "cli/commands.hpp"
#include "cli/input.hpp"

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
    options.required("-k", spectral_.n_clusters, "Number of clusters");
    declare_eigen_options(options, spectral_.laplacian, spectral_.eigen);
    input_.declare_points_or_graph(options);
    output_.declare(options);
  }

  void run(const Invocation& invocation) override {
    Run run(invocation, output_);
    spectral_.seed = output_.seed;
    spectral_.eigen.petsc_arguments = invocation.petsc_arguments;
    const Graph graph = input_.load(invocation, run);
    const SpectralResult result =
        input_.file.naming_file([&] { return spectral(MPI_COMM_WORLD, graph, spectral_); });
    run.watch().lap(result.seconds);

    describe(result.graph, result.spectrum, run);
    run.write_labels(result.labels, result.sizes);
    run.write_rows("embedding", result.embedding, "v");
    run.finish();
  }

 private:
  GraphInput input_;
  OutputOptions output_;
  SpectralOptions spectral_;
};

}  // namespace

std::unique_ptr<Command> spectral_command() {
  return std::make_unique<Spectral>();
}

}  // namespace rowflock::cli
