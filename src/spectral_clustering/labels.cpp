#include "spectral_clustering/labels.hpp"

#include <limits>
#include <map>

#include "comm/sums.hpp"
#include "core/random.hpp"
#include "graph/components.hpp"
#include "graph/cut_measures.hpp"

namespace rowflock::spectral_clustering {
namespace {

/// What lies further from any label than this many edges takes its label as a whole, which bounds
/// the rounds on a long path.
constexpr int most_rounds = 8;

/// An edge is light for a vertex if it has less than this part of the weight of its heaviest.
constexpr double light = 0.25;

/// A vertex's edges into one cluster. Of equal ones, those to the higher vertex count as heavier.
struct Anchor {
  double weight = 0;
  Index vertex = -1;
  Index label = -1;

  bool operator<(const Anchor& other) const {
    return std::pair(weight, vertex) < std::pair(other.weight, other.vertex);
  }
};

/// The heaviest anchor of each vertex without a label, if it has `share` of its heaviest edge.
Buffer<Anchor> find_anchors(const LocalGraph& graph, const Buffer<Label>& labels, double share) {
  const Buffer<Label> all = graph.halo.extended(labels);
  Buffer<Anchor> anchors(graph.rows(), Anchor{});
  for (Index v = 0; v < graph.rows(); ++v) {
    if (labels[v] >= 0) continue;
    double heaviest = 0;
    std::map<Label, Anchor> by_cluster;
    graph.for_each_edge(v, [&](Local u, double weight) {
      heaviest = std::max(heaviest, weight);
      if (all[u] < 0) return;
      Anchor& anchor = by_cluster[all[u]];
      anchor = {anchor.weight + weight, std::max(anchor.vertex, graph.halo.global(u)), all[u]};
      anchors[v] = std::max(anchors[v], anchor);
    });
    if (anchors[v].weight < share * heaviest) anchors[v] = {};
  }
  return anchors;
}

/// Returns whether any vertex got a label.
bool follow(const Comm& comm, const Buffer<Anchor>& anchors, Buffer<Label>& labels) {
  bool changed = false;
  for (std::size_t v = 0; v < labels.size(); ++v) {
    if (anchors[v].label < 0) continue;
    labels[v] = static_cast<Label>(anchors[v].label);
    changed = true;
  }
  return comm.any(changed);
}

}  // namespace

void number_by_first_vertex(const LocalGraph& graph, Buffer<Label>& labels, Label k) {
  const std::vector<Index> first = first_vertices(graph, labels, k);
  Buffer<Label> order = iota<Label>(k);
  std::ranges::sort(order, {}, [&](Label label) { return first[label]; });
  std::vector<Label> number(k);
  for (Label i = 0; i < k; ++i) number[order[i]] = i;
  for (Label& label : labels) label = label < 0 ? label : number[label];
}

void spread_labels(const LocalGraph& graph, Buffer<Label>& labels, Label k) {
  const Comm& comm = graph.comm();
  const auto is_done = [&] { return !comm.any(std::ranges::count(labels, -1) > 0); };
  // Light edges wait, since a heavy one may lead to a vertex that is about to get its label.
  for (const double share : {light, 0.0}) {
    if (is_done()) return;
    for (int round = 0;
         round < most_rounds && follow(comm, find_anchors(graph, labels, share), labels);)
      ++round;
    if (is_done()) return;
    // What is left goes in connected parts, so that no heavy edge is cut.
    const Buffer<Label> all = graph.halo.extended(labels);
    const Buffer<double> heaviest = graph.halo.extended(graph.heaviest_edges());
    const auto joins = [&](Index v, Local u, double weight) {
      return all[v] < 0 && all[u] < 0 && weight >= share * std::min(heaviest[v], heaviest[u]);
    };
    const auto heavier = [](const Anchor& a, const Anchor& b) { return std::max(a, b); };
    const Components parts = find_components(graph.with_edges(joins), 0);
    follow(comm, reduce_over(graph.halo, parts, find_anchors(graph, labels, 0), heavier), labels);
  }
  number_by_first_vertex(graph, labels, k);
  const std::vector<Index> sizes = count_by_label(comm, labels, k);
  std::ranges::replace(labels, -1,
                       static_cast<Label>(std::ranges::max_element(sizes) - sizes.begin()));
}

std::vector<Local> sample_clusters(const Comm& comm, std::span<const Label> labels,
                                   std::span<const Index> shares) {
  std::vector<Index> seen(shares.size(), 0);
  for (const Label label : labels) {
    if (label >= 0) ++seen[label];
  }
  const std::vector<Index> sizes = totals_and_starts(comm, seen);
  std::vector<Local> rows;
  for (Local row = 0; row < std::ssize(labels); ++row) {
    const Label c = labels[row];
    if (c < 0 || shares[c] == 0) continue;
    // One member at random from each stretch of this length; the last stretch may be shorter.
    const Index stride = ceil_div(sizes[c], shares[c]);
    const Index member = seen[c]++;
    const Index start = member - member % stride;
    if (member == start + Random(0).below(start, std::min(stride, sizes[c] - start)))
      rows.push_back(row);
  }
  return rows;
}

}  // namespace rowflock::spectral_clustering
