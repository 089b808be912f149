#include "rowflock/score.hpp"

#include <cmath>
#include <map>

#include "comm/sort.hpp"
#include "comm/sums.hpp"
#include "core/rows.hpp"
#include "graph/cut_measures.hpp"
#include "graph/local_graph.hpp"
#include "graph/vertex_weights.hpp"
#include "k_means/assignment/cluster_sums.hpp"
#include "k_means/silhouette.hpp"
#include "points/blocks.hpp"

namespace rowflock {
namespace {

void check_count(const Comm& comm, std::span<const Index> labels, Index n_rows) {
  if (comm.any(std::ssize(labels) != n_rows))
    refuse("a rank's labels are not one for each of its rows");
  if (comm.sum(n_rows) == 0) refuse("there are no labels");
}

/// This rank's rows that have a cluster. Throws InputError if no rank has any. Collective.
std::vector<Local> labelled_rows(const Comm& comm, std::span<const Index> labels) {
  std::vector<Local> rows;
  for (Local row = 0; row < std::ssize(labels); ++row) {
    if (labels[row] != unlabelled) rows.push_back(row);
  }
  if (comm.sum(std::ssize(rows)) == 0) refuse("no row has a label other than {}", unlabelled);
  return rows;
}

Buffer<Index> taken(std::span<const Index> labels, std::span<const Local> rows) {
  return take_rows(labels.data(), 1, rows).values;
}

/// The labels renumbered from 0, and how many there are.
std::pair<Buffer<Label>, Label> compact(const Comm& comm, std::span<const Index> labels) {
  std::map<Index, Label> numbers;
  for (const Index label : labels) numbers.try_emplace(label);
  Buffer<Index> distinct;
  for (const auto& entry : numbers) distinct.push_back(entry.first);
  const auto order = order_keys(comm, distinct);
  const auto k = narrow<Label>(comm.sum(std::ssize(order.sorted)), "the number of clusters");
  for (std::size_t i = 0; i < distinct.size(); ++i)
    numbers[distinct[i]] = static_cast<Label>(order.positions[i]);
  Buffer<Label> compacted(labels.size());
  std::ranges::transform(labels, compacted.begin(), [&](Index label) { return numbers[label]; });
  return {std::move(compacted), k};
}

struct Grouping {
  /// Of rows in one group.
  double pairs;
  double entropy;
};

/// Groups the rows by `key(row)`. No rank needs to hold all groups.
template <class Key>
Grouping group_by(const Comm& comm, Index n_rows, Key key) {
  using Name = std::pair<Index, Index>;
  std::map<Name, Index> sizes;
  for (Index row = 0; row < n_rows; ++row) ++sizes[key(row)];
  const Buffer<std::pair<Name, Index>> parts(sizes.begin(), sizes.end());
  sizes.clear();
  const auto home = [&](const auto& part) {
    return Random(part.first.first).below(part.first.second, comm.size());
  };
  for (const auto& [name, size] : route(comm, parts, home)) sizes[name] += size;

  const auto n = static_cast<double>(comm.sum(n_rows));
  std::vector<double> pairs;
  std::vector<double> entropies;
  for (const auto& entry : sizes) {
    const auto size = static_cast<double>(entry.second);
    pairs.push_back(size * (size - 1) / 2);
    entropies.push_back(-size / n * std::log(size / n));
  }
  return {sum_all(comm, pairs), sum_all(comm, entropies)};
}

double davies_bouldin(const Comm& comm, const k_means::Fit& fit) {
  const auto k = static_cast<Label>(fit.centers.rows);
  Buffer<double> distances = fit.costs;
  for (double& distance : distances) distance = std::sqrt(distance);
  std::vector<double> spreads = sum_by_label(comm, distances, fit.labels, k);
  for (Label c = 0; c < k; ++c) spreads[c] /= fit.masses[c];

  const Range mine = even_share(k, comm.rank(), comm.size());
  std::vector<double> worst(mine.size(), 0.0);
  std::vector<double> squares(k);
  for (Index a = mine.begin; a < mine.end; ++a) {
    kernels::active().distances_to_point(fit.centers, &fit.centers(a, 0), squares.data());
    for (Label b = 0; b < k; ++b) {
      if (squares[b] == 0) continue;
      double& ratio = worst[a - mine.begin];
      ratio = std::max(ratio, (spreads[a] + spreads[b]) / std::sqrt(squares[b]));
    }
  }
  return sum_all(comm, worst) / k;
}

}  // namespace

Agreement compare_labels(MPI_Comm caller, std::span<const Index> labels,
                         std::span<const Index> truth) {
  const Comm comm(caller);
  check_count(comm, labels, std::ssize(truth));
  const std::vector<Local> kept = labelled_rows(comm, labels);
  const Index rows = std::ssize(kept);
  const Grouping ours =
      group_by(comm, rows, [&](Index i) { return std::pair(labels[kept[i]], Index{0}); });
  const Grouping theirs =
      group_by(comm, rows, [&](Index i) { return std::pair(truth[kept[i]], Index{0}); });
  const Grouping both =
      group_by(comm, rows, [&](Index i) { return std::pair(labels[kept[i]], truth[kept[i]]); });
  if (both.pairs == ours.pairs && both.pairs == theirs.pairs) return {1, 1};

  const auto n = static_cast<double>(comm.sum(rows));
  const double by_chance = ours.pairs * theirs.pairs / (n * (n - 1) / 2);
  const double information = std::max(0.0, ours.entropy + theirs.entropy - both.entropy);
  return {(both.pairs - by_chance) / ((ours.pairs + theirs.pairs) / 2 - by_chance),
          2 * information / (ours.entropy + theirs.entropy)};
}

PointScores score_points(MPI_Comm caller, DataView points, std::span<const Index> labels,
                         const PointScoreOptions& options) {
  using namespace k_means;
  const Comm comm(caller);
  check_count(comm, labels, points.rows());
  if (const std::vector<Local> kept = labelled_rows(comm, labels);
      comm.any(kept.size() < labels.size())) {
    RowBuffer buffer;
    std::optional<DataView> rows;
    comm.agree([&] { rows = read_rows(points, kept, buffer); });
    return score_points(caller, *rows, taken(labels, kept), options);
  }
  const Dataset data = Dataset::of(comm, points, options.metric, {}, Upfront::nothing);
  if (options.sample_size < 2) refuse("the silhouette needs a sample of at least 2 rows");
  return checking_reads(comm, data.workspace(), [&] {
    auto [clusters, k] = compact(comm, labels);
    const Fit fit = fit_of_labels(data, std::move(clusters), k);
    return PointScores{fit.inertia,
                       silhouette(data, fit.labels, k, options.sample_size, Random(options.seed)),
                       davies_bouldin(comm, fit)};
  });
}

GraphScores score_graph(MPI_Comm caller, const Graph& given, std::span<const Index> labels) {
  const Comm comm(caller);
  const LocalGraph graph = LocalGraph::checked(comm, given);
  check_count(comm, labels, graph.rows());
  const auto [clusters, k] = compact(comm, labels);
  const Buffer<Index> given_labels =
      graph.halo.extended(Buffer<Index>(labels.begin(), labels.end()));
  Buffer<double> leaving(graph.rows(), 0.0);
  Buffer<double> degrees(graph.rows(), 0.0);
  for (const Local v : labelled_rows(comm, labels)) {
    graph.for_each_edge(v, [&](Local u, double weight) {
      if (given_labels[u] == unlabelled) return;
      degrees[v] += weight;
      leaving[v] += given_labels[u] != labels[v] ? weight : 0;
    });
  }
  const std::vector<double> cuts = sum_by_label(comm, leaving, clusters, k);
  const std::vector<double> volumes = sum_by_label(comm, degrees, clusters, k);
  const double total = std::accumulate(volumes.begin(), volumes.end(), 0.0);

  GraphScores scores;
  // Only the label −1 can have been numbered without being a cluster.
  const Label left_out =
      comm.max(std::ranges::contains(labels, unlabelled)
                   ? clusters[std::ranges::find(labels, unlabelled) - labels.begin()]
                   : -1);
  const bool has_weights =
      comm.any(std::ranges::any_of(given.vertex_weights, [](double w) { return w != 0; }));
  scores.part_weights = sum_by_label(
      comm, checked_vertex_weights(graph, has_weights ? given.vertex_weights : Buffer<double>()),
      clusters, k);
  if (left_out >= 0) scores.part_weights.erase(scores.part_weights.begin() + left_out);
  const double weight = std::reduce(scores.part_weights.begin(), scores.part_weights.end());
  if (weight > 0)
    scores.balance = std::ranges::max(scores.part_weights) *
                         static_cast<double>(scores.part_weights.size()) / weight -
                     1;
  Buffer<Label> parts = clusters;
  std::ranges::replace(parts, left_out, -1);
  scores.communication_volume = communication_volume(graph, parts, k);
  for (std::size_t c = 0; c < cuts.size(); ++c) {
    if (volumes[c] == 0) continue;
    scores.cut_weight += cuts[c] / 2;
    scores.normalized_cut += cuts[c] / volumes[c];
    scores.modularity += (volumes[c] - cuts[c]) / total - std::pow(volumes[c] / total, 2);
  }
  return scores;
}

}  // namespace rowflock
