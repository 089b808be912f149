#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/gaps.hpp"
#include "cli/input.hpp"
#include "comm/sums.hpp"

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
    options.required("labels", labels_,
                     "Labels: .npy, HDF5, or text with the label last on each line");
    options.value("--truth", truth_, "True labels, likewise: gives ARI and NMI");
    options.value("--points", points_path_, "Points: gives inertia, silhouette and Davies-Bouldin");
    options.value("--graph", graph_path_, "A graph: gives cut, normalized cut and modularity");
    declare_metric(options, for_points_.metric);
    options.value("--sample", for_points_.sample_size,
                  "Most rows that the silhouette is taken among");
    points_.declare_table(options);
    points_.declare_standardize(options);
    graph_.declare_graph(options);
    output_.declare(options);
  }

  void run(const Invocation& invocation) override {
    const Options& options = invocation.options;
    if (truth_.empty() && points_path_.empty() && graph_path_.empty()) {
      throw InputError("score needs --truth, --points or --graph");
    }
    if (points_path_.empty()) {
      options.refuse_any({"--metric", "--sample", "--header", "--decimal", "--columns",
                          "--id-column", "--missing", "--standardize"},
                         "without --points");
    }
    if (graph_path_.empty()) options.refuse_any({"--as", "--symmetrize"}, "without --graph");
    std::error_code absent;
    if (std::filesystem::equivalent(std::filesystem::absolute(labels_).parent_path(), output_.path,
                                    absent) &&
        std::filesystem::exists(std::filesystem::path(output_.path) / "summary.json", absent) &&
        std::filesystem::path(labels_).filename().string().starts_with("labels.")) {
      throw InputError("-o names the run that score reads, and would replace it");
    }
    if (std::filesystem::is_directory(labels_, absent))
      throw InputError(labels_ + " is a folder; name the labels file in it");
    Run run(invocation, output_);
    if (!truth_.empty()) against_truth(run);
    if (!points_path_.empty()) against_points(options, run);
    if (!graph_path_.empty()) against_graph(run);
    run.finish();
  }

 private:
  static void tell(Run& run, const std::string& key, const std::string& label, double value) {
    run[key] = value;
    run.show(label, fmt::format("{:.9g}", value));
  }

  void against_truth(Run& run) const {
    const Buffer<Index> labels = read_labels(MPI_COMM_WORLD, labels_);
    const Buffer<Index> truth = read_labels(MPI_COMM_WORLD, truth_, std::ssize(labels));
    run.watch().lap("read");
    if (const Index unlabelled = run.comm().sum(Index{std::ranges::count(labels, -1)});
        unlabelled > 0)
      run.note(fmt::format("the label -1, which {} rows have, counts as a cluster", unlabelled));
    const Agreement agreement = compare_labels(MPI_COMM_WORLD, labels, truth);
    run.watch().lap("score");
    run["n"] = run.comm().sum(std::ssize(labels));
    tell(run, "ari", "ARI", agreement.ari);
    tell(run, "nmi", "NMI", agreement.nmi);
  }

  void against_points(const Options& options, Run& run) {
    points_.paths = {points_path_};
    points_.read.as = Content::points;
    points_.read.keep_sparse = !points_.standardize || for_points_.metric != Metric::cosine;
    const Input input = points_.load(options, run);
    const Index rows = input.rows().rows() + std::ssize(input.dropped);
    const Buffer<Index> labels = without(read_labels(MPI_COMM_WORLD, labels_, rows), input.dropped);
    run.watch().lap("read");
    for_points_.seed = output_.seed;
    const PointScores scores = points_.naming_file(
        [&] { return score_points(MPI_COMM_WORLD, input.rows(), labels, for_points_); });
    run.watch().lap("score");
    tell(run, "inertia", "inertia", scores.inertia);
    tell(run, "silhouette", "silhouette", scores.silhouette);
    tell(run, "davies_bouldin", "Davies-Bouldin", scores.davies_bouldin);
    // Labels may be any integers, and here only pick colours.
    Buffer<Label> colours(labels.size());
    std::ranges::transform(labels, colours.begin(),
                           [](Index label) { return static_cast<Label>(label & 1023); });
    run.plot(input.rows(), colours, count_by_label(run.comm(), colours, 1024), input.columns);
  }

  void against_graph(Run& run) const {
    Input input = read_input(MPI_COMM_WORLD, graph_path_, graph_.read);
    run.adopt(graph_path_, input);
    if (!std::holds_alternative<Graph>(input.data))
      throw InputError(graph_path_ + " is read as points; see --as");
    const Buffer<Index> labels = read_labels(MPI_COMM_WORLD, labels_, input.graph().rows());
    run.watch().lap("read");
    const GraphScores scores = score_graph(MPI_COMM_WORLD, input.graph(), labels);
    run.watch().lap("score");
    tell(run, "cut_weight", "cut weight", scores.cut_weight);
    tell(run, "normalized_cut", "normalized cut", scores.normalized_cut);
    tell(run, "modularity", "modularity", scores.modularity);
  }

  std::string labels_;
  std::string truth_;
  std::string points_path_;
  std::string graph_path_;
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
