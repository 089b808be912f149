#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/input.hpp"

namespace rowflock::cli {
namespace {

class Score final : public Command {
 public:
  About about() const override {
    return {"score", "Measure labels against true ones, against points, or against a graph",
            "  rowflock score run/labels.npy --truth truth.txt\n"
            "  rowflock score run/labels.csv --points table.csv\n"
            "  rowflock score cut/labels.csv --graph mesh.graph"};
  }

  void declare(Options& options) override {
    options.required("labels", labels_, "Labels: .npy, or text with the label last on each line");
    options.value("--truth", truth_, "True labels, likewise: gives ARI and NMI");
    options.value("--points", points_.path, "Points: gives inertia, silhouette and Davies-Bouldin");
    options.value("--graph", graph_.path, "A graph: gives cut, normalized cut and modularity");
    declare_metric(options, for_points_.metric);
    options.value("--sample", for_points_.sample_size,
                  "Most rows that the silhouette is taken among");
    points_.declare_table(options);
    graph_.declare_graph(options);
    output_.declare(options);
  }

  void run(const Invocation& invocation) override {
    const Options& options = invocation.options;
    if (truth_.empty() && points_.path.empty() && graph_.path.empty()) {
      throw InputError("score needs --truth, --points or --graph");
    }
    if (points_.path.empty())
      options.refuse_any({"--metric", "--sample", "--header", "--decimal"}, "without --points");
    if (graph_.path.empty()) options.refuse_any({"--as", "--symmetrize"}, "without --graph");
    Run run(invocation, output_);
    const auto tell = [&](const std::string& key, const std::string& label, double value) {
      run[key] = value;
      run.show(label, fmt::format("{:.9g}", value));
    };

    if (!truth_.empty()) {
      const Buffer<Index> labels = read_labels(MPI_COMM_WORLD, labels_);
      const Buffer<Index> truth = read_labels(MPI_COMM_WORLD, truth_, std::ssize(labels));
      run.watch().lap("read");
      const Agreement agreement = compare_labels(MPI_COMM_WORLD, labels, truth);
      run.watch().lap("score");
      run["n"] = total(std::ssize(labels));
      tell("ari", "ARI", agreement.ari);
      tell("nmi", "NMI", agreement.nmi);
    }
    if (!points_.path.empty()) {
      const Input input = points_.load_points(run, true);
      const Buffer<Index> labels = read_labels(MPI_COMM_WORLD, labels_, input.rows().rows());
      run.watch().lap("read");
      for_points_.seed = output_.seed;
      const PointScores scores = points_.naming_file(
          [&] { return score_points(MPI_COMM_WORLD, input.rows(), labels, for_points_); });
      run.watch().lap("score");
      tell("inertia", "inertia", scores.inertia);
      tell("silhouette", "silhouette", scores.silhouette);
      tell("davies_bouldin", "Davies-Bouldin", scores.davies_bouldin);
    }
    if (!graph_.path.empty()) {
      Input input = read_input(MPI_COMM_WORLD, graph_.path, graph_.read);
      run.adopt(graph_.path, input);
      if (!std::holds_alternative<Graph>(input.data))
        throw InputError(graph_.path + " is read as points; see --as");
      const Buffer<Index> labels = read_labels(MPI_COMM_WORLD, labels_, input.graph().rows());
      run.watch().lap("read");
      const GraphScores scores = score_graph(MPI_COMM_WORLD, input.graph(), labels);
      run.watch().lap("score");
      tell("cut_weight", "cut weight", scores.cut_weight);
      tell("normalized_cut", "normalized cut", scores.normalized_cut);
      tell("modularity", "modularity", scores.modularity);
    }
    run.finish();
  }

 private:
  std::string labels_;
  std::string truth_;
  InputOptions points_;
  InputOptions graph_;
  PointScoreOptions for_points_;
  OutputOptions output_;
};

}  // namespace

std::unique_ptr<Command> score_command() {
  return std::make_unique<Score>();
}

}  // namespace rowflock::cli
