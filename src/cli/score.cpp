#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/gaps.hpp"
#include "cli/input.hpp"
#include "cli/report.hpp"
#include "comm/sums.hpp"
#include "core/dropped_rows.hpp"
#include "core/text.hpp"
#include "report/summary_keys.hpp"
#include "report/whole_run.hpp"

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
                     "Labels: .npy, HDF5, Parquet, or text with the label last on each line");
    options.value("--truth", truth_,
                  "True labels, likewise, or a column as FILE:/NAME: gives ARI and NMI");
    options.value("--points", points_path_, "Points: gives inertia, silhouette and Davies-Bouldin");
    options.value("--graph", graph_path_,
                  "A graph: gives cut, modularity, balance and communication volume");
    declare_match(options, matches_ids_);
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
      options.refuse_any(
          {"--metric", "--sample", "--id-column", "--missing", "--standardize", "--transpose"},
          "without --points");
    }
    if (points_path_.empty() && graph_path_.empty()) {
      options.refuse_any({"--header", "--decimal", "--delimiter", "--comments", "--columns"},
                         "without --points or --graph");
    }
    if (graph_path_.empty())
      options.refuse_any({"--as", "--symmetrize", "--vertex-names"}, "without --graph");
    std::error_code absent;
    if (std::filesystem::equivalent(std::filesystem::absolute(labels_).parent_path(), output_.path,
                                    absent) &&
        std::filesystem::exists(std::filesystem::path(output_.path) / summary_name, absent) &&
        std::filesystem::path(labels_).filename().string().starts_with("labels.")) {
      throw InputError("-o names the run that score reads, and would replace it");
    }
    if (std::filesystem::is_directory(labels_, absent))
      throw InputError(labels_ + " is a folder; name the labels file in it");
    Run run(invocation, output_);
    read_own_labels(run);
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

  static void pass_on_notes(const LabelledRows& file, Run& run) {
    for (const std::string& text : file.notes) run.note(fmt::format("{}: {}", file.path, text));
  }

  void make_ready(LabelledRows& own) const {
    if (!matches_ids_) own.ids = {};
    std::ranges::replace(own.labels, null_label, Index{unlabelled});
  }

  void read_own_labels(Run& run) {
    if (std::optional<RunLabels> saved = read_run_labels(MPI_COMM_WORLD, labels_)) {
      own_ = std::move(saved->rows);
      preparation_ = std::move(saved->preparation);
      own_.id_name = preparation_->reading.like->id_name;
    } else {
      own_ = read_labelled_rows(MPI_COMM_WORLD, labels_);
    }
    pass_on_notes(own_, run);
    make_ready(own_);
    for (Index row = 0; row < std::ssize(own_.labels); ++row) {
      if (own_.labels[row] == unlabelled) unlabelled_rows_.push_back(row);
    }
    run.watch().lap("read");
    const Index count = run.comm().sum(std::ssize(unlabelled_rows_));
    run["unlabelled"] = count;
    if (count > 0) run.note(counted(count, "row") + " with the label -1 left out");
  }

  Buffer<Index> matched(Run& run, const LabelledRows& file, const RowIds& ids,
                        const std::string& id_name, Index n_rows,
                        std::span<const Index> optional) const {
    MatchedLabels found = match_labels(MPI_COMM_WORLD, file, ids, n_rows, optional, id_name);
    if (!found.by_id && file.ids.index() != 0 && ids.index() != 0)
      run.note(
          fmt::format("rows are matched by position, since the first column of {} does not hold "
                      "the other file's IDs",
                      file.path));
    run.watch().lap("read");
    return std::move(found.labels);
  }

  /// The labels of an input's rows, dropped ones included.
  Buffer<Index> labels_for(Run& run, const std::string& id_name, Index n_rows,
                           std::span<const Index> dropped) const {
    if (preparation_) return matched(run, own_, run.ids(), id_name, n_rows, dropped);
    // Only the number of rows can tell a header from a first label that is a name.
    LabelledRows counted =
        read_labelled_rows(MPI_COMM_WORLD, labels_, run.comm().sum(n_rows), id_name);
    make_ready(counted);
    return matched(run, counted, run.ids(), id_name, n_rows, dropped);
  }

  void against_truth(Run& run) const {
    const Index n = run.comm().sum(std::ssize(own_.labels));
    const LabelledRows file = read_labelled_rows(MPI_COMM_WORLD, truth_, n, own_.id_name);
    pass_on_notes(file, run);
    if (matches_ids_ && file.ids.index() != 0 && own_.ids.index() == 0)
      run.note(
          fmt::format("rows are matched by position, since {} may have IDs but the labels have "
                      "none; a run keeps them with --id-column",
                      truth_));
    const Buffer<Index> truth =
        matched(run, file, own_.ids, own_.id_name, std::ssize(own_.labels), unlabelled_rows_);
    Buffer<Index> labels = own_.labels;
    for (std::size_t i = 0; i < labels.size(); ++i)
      labels[i] = truth[i] == null_label ? unlabelled : labels[i];
    if (const Index nulls = run.comm().sum(Index{std::ranges::count(truth, null_label)}); nulls > 0)
      run.note(counted(nulls, "row") + " without a true label left out");
    const Agreement agreement = compare_labels(MPI_COMM_WORLD, labels, truth);
    run.watch().lap("score");
    run[key::n] = n;
    tell(run, "ari", "ARI", agreement.ari);
    tell(run, "nmi", "NMI", agreement.nmi);
  }

  void against_points(const Options& options, Run& run) {
    points_.paths = {points_path_};
    points_.read.as = Content::points;
    points_.read.keep_sparse = true;
    // Other columns than the run's are other points, which share only its IDs.
    if (preparation_) points_.read.like = preparation_->reading.like;
    if (preparation_ && !options.given("--columns")) {
      points_.follow(*preparation_, options);
      if (!options.given("--metric")) for_points_.metric = preparation_->metric;
      if (points_.scaling || for_points_.metric == Metric::cosine)
        run.note("the points are prepared as the run's were; --columns starts afresh");
    }
    const Input input = points_.load(options, run, for_points_.metric);
    const Index rows = input.rows().rows() + std::ssize(input.dropped);
    const Buffer<Index> labels =
        without(labels_for(run, input.choice.id_name, rows, input.dropped), input.dropped);
    for_points_.seed = output_.seed;
    run.comm().report({"scoring"});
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
    plot(run, input,
         {input.rows(), colours, count_by_label(run.comm(), colours, 1024), for_points_.metric});
  }

  void against_graph(Run& run) const {
    // The options for tables describe the points, if there are any.
    ReadOptions read = points_path_.empty() ? points_.read : ReadOptions();
    if (points_path_.empty()) read.columns = split_columns(points_.columns);
    read.as = graph_.read.as;
    read.symmetrize = graph_.read.symmetrize;
    read.vertex_names = graph_.read.vertex_names;
    if (preparation_ && read.columns.empty()) read.columns = preparation_->edge_columns;
    Input input = read_input(MPI_COMM_WORLD, graph_path_, read);
    run.watch().lap(input.seconds);
    run.adopt(graph_path_, input);
    if (!std::holds_alternative<Graph>(input.data))
      throw InputError(graph_path_ + " is read as points; see --as");
    const Buffer<Index> labels = labels_for(run, "", input.graph().rows(), {});
    const GraphScores scores = score_graph(MPI_COMM_WORLD, input.graph(), labels);
    run.watch().lap("score");
    tell(run, "cut_weight", "cut weight", scores.cut_weight);
    tell(run, "normalized_cut", "normalized cut", scores.normalized_cut);
    tell(run, "modularity", "modularity", scores.modularity);
    const Index last = run.comm().max(std::ranges::fold_left(labels, Index{0}, std::ranges::max));
    if (const Index used = std::ssize(scores.part_weights);
        last >= used && run.comm().any(std::ranges::contains(labels, 0)))
      run.note(fmt::format("the labels go up to {}, and the balance is among the {} in use", last,
                           used));
    tell(run, "balance", "balance", scores.balance);
    run["communication_volume"] = scores.communication_volume;
    run.show("communication", std::to_string(scores.communication_volume));
    run[key::part_weights] = scores.part_weights;
  }

  std::string labels_;
  std::string truth_;
  std::string points_path_;
  std::string graph_path_;
  InputOptions points_;
  InputOptions graph_;
  PointScoreOptions for_points_;
  OutputOptions output_;
  bool matches_ids_ = true;
  LabelledRows own_;
  Buffer<Index> unlabelled_rows_;
  /// If the labels are a run's.
  std::optional<Preparation> preparation_;
};

}  // namespace

std::unique_ptr<Command> score_command() {
  return std::make_unique<Score>();
}

}  // namespace rowflock::cli
