#include "cli/commands.hpp"
#include "cli/input.hpp"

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
    Run run(invocation, output_);
    const Input input = input_.file.load_points(run, false);
    const NeighborGraph result = input_.connect(input, run);

    run.write_graph(result.graph);
    run.write_rows("neighbors", result.neighbors, "neighbor");
    const Index edges = total(std::ssize(result.graph.neighbors)) / 2;
    run["edges"] = edges;
    run.show("edges", std::to_string(edges));
    run.finish();
  }

 private:
  GraphInput input_;
  OutputOptions output_;
};

}  // namespace

std::unique_ptr<Command> graph_command() {
  return std::make_unique<NeighborsOnly>();
}

}  // namespace rowflock::cli
