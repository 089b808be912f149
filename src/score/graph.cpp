#include <cmath>

#include "comm/sums.hpp"
#include "graph/cut_measures.hpp"
#include "graph/local_graph.hpp"
#include "graph/vertex_weights.hpp"
#include "score/labels.hpp"

namespace rowflock {

GraphScores score_graph(MPI_Comm caller, const Graph& given, std::span<const Index> labels) {
  const Comm comm(caller);
  const LocalGraph graph = LocalGraph::checked(comm, given);
  score::check_count(comm, labels, graph.rows());
  const auto [clusters, k] = score::compact(comm, labels);
  const Buffer<Index> given_labels =
      graph.halo.extended(Buffer<Index>(labels.begin(), labels.end()));
  Buffer<double> leaving(graph.rows(), 0.0);
  Buffer<double> degrees(graph.rows(), 0.0);
  for (const Local v : score::labelled_rows(comm, labels)) {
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
