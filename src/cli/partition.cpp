#include "cli/commands.hpp"
#include "cli/graph_input.hpp"
#include "cli/metis_output.hpp"
#include "cli/report.hpp"
#include "report/summary_keys.hpp"

namespace rowflock::cli {
namespace {

class PartitionCommand final : public Command {
 public:
  About about() const override {
    return {"partition", "Cut a graph or points into k parts of nearly equal weight",
            "  mpirun -np 8 rowflock partition mesh.graph -k 64\n"
            "  rowflock partition nodes.npy -k 12 --balance 0.01"};
  }

  void declare(Options& options) override {
    options.required("-k", partition_.n_parts, "Number of parts");
    options.value("--balance", partition_.balance, "A part weighs at most (1 + E)·mean");
    input_.declare_points_or_graph(options);
    output_.declare(options);
  }

  void run(const Invocation& invocation) override {
    LongRun run(invocation, output_);
    partition_.checkpoints = run.checkpoints();
    partition_.seed = output_.seed;
    const MetisOutput metis(input_.file, partition_.n_parts, output_, run);
    if (partition_.balance >= 1) run.note("a --balance of 1 allows twice the mean; 3% is 0.03");
    Input input = input_.load(invocation.options, run, 0);
    Graph graph = input_.take_graph(input, run);
    const PartitionResult result = input_.file.naming_file(
        [&] { return partition(MPI_COMM_WORLD, std::move(graph), partition_); });
    run.watch().lap(result.seconds);

    run["edges"] = result.edges;
    if (const auto of_points = input_.explain(input, result.labels, result.sizes, run)) {
      plot(run, input, *of_points);
    } else {
      const std::vector<Index> unweighted(partition_.n_parts, 0);
      Scatter& scatter = plot(run, {result.sample, result.sample_labels, unweighted}, {});
      scatter.subject = "Vertices, laid out by their distances";
      scatter.axes = {"steps along the graph's longest extent", "steps along its next longest"};
    }
    run.write_labels(result.labels, result.sizes);
    metis.write(result.labels);
    run[key::part_weights] = result.part_weights;
    run[key::weight_limit] = result.weight_limit;
    run["cut_weight"] = result.cut_weight;
    run["communication_volume"] = result.communication_volume;
    const auto [lightest, heaviest] = std::ranges::minmax(result.part_weights);
    run.show("part weights", fmt::format("{:.9g} to {:.9g}, of at most {:.9g}", lightest, heaviest,
                                         result.weight_limit));
    run.show("cut weight", fmt::format("{:.9g}", result.cut_weight));
    run.show("communication", std::to_string(result.communication_volume));
    run.finish();
  }

 private:
  GraphInput input_;
  LongRunOptions output_;
  PartitionOptions partition_;
};

}  // namespace

std::unique_ptr<Command> partition_command() {
  return std::make_unique<PartitionCommand>();
}

}  // namespace rowflock::cli
