#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/graph_input.hpp"
#include "cli/metis_output.hpp"
#include "cli/report.hpp"
#include "cli/spectrum.hpp"

namespace rowflock::cli {
namespace {

class Bisect final : public Command {
 public:
  About about() const override {
    return {"bisect", "Split a graph or points in two along the Fiedler vector",
            "  mpirun -np 4 rowflock bisect mesh.graph --balance 0.03\n"
            "  rowflock bisect karate.mtx -- -eps_view    # words after -- go to SLEPc",
            true};
  }

  void declare(Options& options) override {
    options.choice<Split>(
        "--split", bisect_.split,
        {{"sign", Split::sign}, {"median", Split::median}, {"sweep", Split::sweep}},
        "Where the Fiedler vector is cut");
    options.value("--balance", bisect_.balance,
                  "Refine to the smallest cut with sides at most (1 + E)·half");
    declare_eigen_options(options, bisect_.laplacian, bisect_.eigen);
    input_.declare_points_or_graph(options);
    output_.declare(options);
  }

  void run(const Invocation& invocation) override {
    if (bisect_.balance) invocation.options.refuse_any({"--split"}, "with --balance");
    LongRun run(invocation, output_);
    bisect_.checkpoints = run.checkpoints();
    const MetisOutput metis(input_.file, 2, output_, run);
    if (bisect_.balance >= 1) run.note("a --balance of 1 or more allows any split; 3% is 0.03");
    bisect_.seed = output_.seed;
    bisect_.eigen.petsc_arguments = invocation.petsc_arguments;
    Input input = input_.load(invocation.options, run, 2);
    Graph graph = input_.take_graph(input, run);
    const bool has_vertex_weights = run.comm().any(!graph.vertex_weights.empty());
    const BisectResult result =
        input_.file.naming_file([&] { return bisect(MPI_COMM_WORLD, std::move(graph), bisect_); });
    run.watch().lap(result.seconds);

    if (result.graph.components > 1 && result.cut_weight == 0)
      run.note("the graph is not connected, and is split between its components");
    describe(result.graph, result.spectrum, run);
    input_.explain(input, result.labels, result.sizes, run);
    run.write_labels(result.labels, result.sizes);
    run.write_rows("fiedler", result.fiedler, "fiedler");
    metis.write(result.labels);
    if (result.cut_before) {
      run["cut_before"] = *result.cut_before;
      run["side_weights"] = result.side_weights;
      if (has_vertex_weights) run.show("side weights", first_few(result.side_weights));
      run.show("before refining", fmt::format("{:.9g}", *result.cut_before));
    }
    run["cut_weight"] = result.cut_weight;
    run["cut_size"] = result.cut_size;
    run.show("cut weight", fmt::format("{:.9g} (J = {:.9g})", result.cut_weight, result.cut_size));
    if (result.lower_bound) {
      run["lower_bound"] = *result.lower_bound;
      run.show("lower bound", fmt::format("{:.6g}", *result.lower_bound));
    }
    const std::vector<std::string> axes{"Fiedler vector", "next eigenvector, roughly"};
    Scatter& scatter = plot(run, {result.coordinates, result.labels, result.sizes}, {axes});
    scatter.subject = "Vertices in spectral coordinates";
    scatter.along_fiedler = true;
    run.finish();
  }

 private:
  GraphInput input_;
  LongRunOptions output_;
  BisectOptions bisect_;
};

}  // namespace

std::unique_ptr<Command> bisect_command() {
  return std::make_unique<Bisect>();
}

}  // namespace rowflock::cli
