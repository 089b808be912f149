#include "cli/commands.hpp"
#include "cli/gaps.hpp"
#include "cli/graph_input.hpp"
#include "cli/report.hpp"

namespace rowflock::cli {
namespace {

class NeighborsOnly final : public Command {
 public:
  About about() const override {
    return {"graph", "Write the nearest-neighbour graph W of points, for reuse",
            "  mpirun -np 4 rowflock graph points.npy --neighbors 15 -o knn\n"
            "  mpirun -np 4 rowflock spectral knn/graph.mtx -k 10"};
  }

  void declare(Options& options) override {
    input_.declare_points(options);
    output_.declare(options);
  }

  void run(const Invocation& invocation) override {
    LongRun run(invocation, output_);
    const Input input = input_.load(invocation.options, run, 0);
    NeighborGraph& result = input_.connect(input, run);
    if (result.neighbors.cols == 0)
      refuse(
          "cannot resume from {}: it is of spectral, bisect or partition, which keep no lists of "
          "neighbours",
          run.folder().checkpoint().string());
    number_as_input(run.comm(), input.dropped, result);

    run.write_rows("neighbors", result.neighbors, "neighbor");
    run.write_rows("distances", result.distances, "distance");
    write_matrix_market(MPI_COMM_WORLD, run.folder().add("graph.mtx"), result.graph);
    plot(run, input, {input.rows(), {}, {}, input_.neighbors.metric});
    const Index edges = run.comm().sum(std::ssize(result.graph.neighbors)) / 2;
    run["edges"] = edges;
    run.show("edges", std::to_string(edges));
    run.finish();
  }

 private:
  GraphInput input_;
  LongRunOptions output_;
};

}  // namespace

std::unique_ptr<Command> graph_command() {
  return std::make_unique<NeighborsOnly>();
}

}  // namespace rowflock::cli
