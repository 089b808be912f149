#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/input.hpp"

namespace rowflock::cli {
namespace {

class Bisect final : public Command {
 public:
  About about() const override {
    return {"bisect", "Split a graph or points in two along the Fiedler vector",
            "  mpirun -np 4 rowflock bisect mesh.graph --split median\n"
            "  rowflock bisect karate.mtx -- -eps_view    # words after -- go to SLEPc",
            true};
  }

  void declare(Options& options) override {
    options.choice<Split>("--split", bisect_.split,
                          {{"sign", Split::sign}, {"median", Split::median}},
                          "Where the Fiedler vector is cut");
    declare_eigen_options(options, bisect_.laplacian, bisect_.eigen);
    input_.declare_points_or_graph(options);
    output_.declare(options);
  }

  void run(const Invocation& invocation) override {
    Run run(invocation, output_);
    bisect_.seed = output_.seed;
    bisect_.eigen.petsc_arguments = invocation.petsc_arguments;
    const Graph graph = input_.load(invocation, run).first;
    const BisectResult result =
        input_.file.naming_file([&] { return bisect(MPI_COMM_WORLD, graph, bisect_); });
    run.watch().lap(result.seconds);

    if (result.graph.components > 1)
      run.note("the graph is not connected, and is split between its components");
    describe(result.graph, result.spectrum, run);
    run.write_labels(result.labels, result.sizes);
    run.write_rows("fiedler", result.fiedler, "fiedler");
    run["cut_weight"] = result.cut_weight;
    run["cut_size"] = result.cut_size;
    run.show("cut weight", fmt::format("{:.9g} (J = {:.9g})", result.cut_weight, result.cut_size));
    if (result.lower_bound) {
      run["lower_bound"] = *result.lower_bound;
      run.show("lower bound", fmt::format("{:.6g}", *result.lower_bound));
    }
    run.finish();
  }

 private:
  GraphInput input_;
  OutputOptions output_;
  BisectOptions bisect_;
};

}  // namespace

std::unique_ptr<Command> bisect_command() {
  return std::make_unique<Bisect>();
}

}  // namespace rowflock::cli
