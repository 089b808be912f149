#include "cut/balanced_cut.hpp"

#include <algorithm>
#include <memory>
#include <optional>

#include "comm/sums.hpp"
#include "core/rows.hpp"
#include "cut/band.hpp"
#include "cut/improve.hpp"
#include "graph/coarsen.hpp"

namespace rowflock::cut {
namespace {

constexpr Index summary_vertices = 12'000;
constexpr Index summary_entries = 600'000;

/// A bounded contraction of the graph, on every rank.
struct Summary {
  SmallGraph graph;
  /// A member's row of the eigenvectors, for each of its vertices.
  Matrix<double> vectors;
  /// Its vertex for each own vertex of the whole graph.
  Buffer<Local> parents;
};

Summary summarize(const LocalGraph& whole, Buffer<double> masses, Matrix<double> vectors) {
  const Comm& comm = whole.comm();
  Buffer<Local> parents = iota(whole.rows());
  std::unique_ptr<LocalGraph> coarse;
  const LocalGraph* graph = &whole;
  for (bool stalled = false;;) {
    const Index n = graph->total_rows();
    const bool small =
        n <= summary_vertices && comm.sum(std::ssize(graph->targets)) <= summary_entries;
    Grouping groups = small ? Grouping{iota(graph->rows()), graph->rows()} : aggregate(*graph, 3);
    if (stalled && !small) {
      // What is left has few edges within a rank, so vertices are paired as they come.
      groups = {iota(graph->rows()), ceil_div(graph->rows(), 2)};
      for (Local& group : groups.of) group /= 2;
    }
    Graph next = contract(*graph, groups);
    next.vertex_weights.assign(groups.count, 0.0);
    Buffer<Local> member(groups.count);
    for (Local v = 0; v < graph->rows(); ++v) {
      next.vertex_weights[groups.of[v]] += masses[v];
      member[groups.of[v]] = v;
    }
    vectors = take_rows(vectors, member);
    for (Local& parent : parents) parent = groups.of[parent];
    const Index left = comm.sum(groups.count);
    if (small || (stalled && left == n)) {
      const auto first = static_cast<Local>(comm.sum_before(groups.count));
      for (Local& parent : parents) parent += first;
      Summary summary;
      summary.vectors = concatenate_rows(comm, vectors);
      summary.parents = std::move(parents);
      append_rows(replicated(comm, next), summary.graph);
      return summary;
    }
    stalled = 10 * left > 9 * n;
    masses = std::move(next.vertex_weights);
    coarse = std::make_unique<LocalGraph>(comm, std::move(next.offsets), next.neighbors,
                                          std::move(next.weights));
    graph = coarse.get();
  }
}

/// The best of the ranks' splits of one small graph, on all of them.
Sides best_of_ranks(const Comm& comm, Sides sides, Quality quality) {
  const std::vector<Quality> all = comm.allgather(quality);
  if (std::min_element(all.begin(), all.end()) - all.begin() != comm.rank())
    std::ranges::fill(sides, 0);
  comm.allreduce(sides, MPI_MAX);
  return sides;
}

Quality polish(const SmallGraph& graph, Sides& sides, double limit, double reach, Random random) {
  Quality quality = cycle(graph, sides, limit, random);
  for (int round = 0; round < 3 && cut_band(graph, sides, limit, reach); ++round) {
    const Quality before = std::exchange(quality, move_vertices(graph, sides, limit));
    if (quality.cut > 0.995 * before.cut) break;
  }
  return quality;
}

/// Each rank tries its own directions among the eigenvectors, and polishes the best few.
Sides split_summary(const Comm& comm, const Summary& summary, double limit, Random random) {
  const SmallGraph& graph = summary.graph;
  const Index trials =
      std::clamp<Index>(2'000'000 / (std::ssize(graph.targets) + 4 * graph.size()), 3, 24);
  std::vector<std::pair<Quality, Sides>> candidates;
  for (Index trial = 0; trial < trials; ++trial) {
    const Index number = trial * comm.size() + comm.rank();
    const Random draws = random.stream(number);
    Buffer<double> key(graph.size(), 0.0);
    for (Index j = 0; j < summary.vectors.cols; ++j) {
      const double share =
          number < summary.vectors.cols ? (number == j ? 1 : 0) : draws.normal(j) / (j + 1);
      for (Local v = 0; v < graph.size(); ++v) key[v] += share * summary.vectors(v, j);
    }
    // On a tiny graph the eigenvectors offer few orders, and random ones cost nothing.
    for (Local v = 0; graph.size() < 100 && trial % 2 == 1 && v < graph.size(); ++v)
      key[v] = draws.uniform(v);
    Sides sides = split_along(graph, key, limit, draws);
    candidates.emplace_back(quality_of(graph, sides, limit), std::move(sides));
  }
  const auto better = [](const auto& a, const auto& b) { return a.first < b.first; };
  std::ranges::sort(candidates, better);
  candidates.resize(ceil_div(trials, 4));
  for (auto& [quality, sides] : candidates)
    quality = polish(graph, sides, limit, 0.08, random.stream(-1));
  auto& [quality, sides] = *std::ranges::min_element(candidates, better);
  return best_of_ranks(comm, std::move(sides), quality);
}

}  // namespace

Quality quality_of(const LocalGraph& graph, const Buffer<double>& vertex_weights,
                   const Sides& sides, double limit) {
  const std::vector<double> loads = sum_by_label(graph.comm(), vertex_weights, sides, 2);
  return Quality::of(cut_weight(graph, sides), {loads[0], loads[1]}, limit);
}

Sides balanced_cut(const LocalGraph& graph, const Buffer<double>& vertex_weights,
                   const Matrix<double>& vectors, Sides start, double limit, Random random) {
  const Comm& comm = graph.comm();
  const auto judge = [&](const Sides& sides) {
    return quality_of(graph, vertex_weights, sides, limit);
  };
  const Summary summary = summarize(graph, vertex_weights, vectors);
  Sides sides =
      take_rows(split_summary(comm, summary, limit, random.stream(0)).data(), 1, summary.parents)
          .values;
  Quality quality = judge(sides);
  if (const Quality given = judge(start); given < quality)
    std::tie(sides, quality) = std::pair(std::move(start), given);

  // Ranks work on the same band with different luck and reach. A boundary too large for one band
  // is visited in random parts.
  const Index band_size = std::clamp<Index>(graph.total_rows() / 4, 20'000, 150'000);
  int misses = 0;
  for (int round = 1; round <= 40 && misses < 2 && (quality.cut > 0 || quality.overload > 0);
       ++round) {
    const Band band(graph, vertex_weights, sides, band_size, random.stream(round));
    Sides split = band.sides();
    const double reach =
        band.is_complete() ? std::array{0.02, 0.05, 0.01}[(round + comm.rank()) % 3] : 0;
    const Random draws = random.stream(round).stream(comm.rank());
    const Quality reached = reach > 0 ? polish(band.graph(), split, limit, reach, draws)
                                      : cycle(band.graph(), split, limit, draws);
    Sides next = sides;
    band.apply(best_of_ranks(comm, std::move(split), reached), next);
    const Quality found = judge(next);
    misses = found.overload < quality.overload || found.cut < 0.997 * quality.cut ? 0 : misses + 1;
    if (found < quality) std::tie(sides, quality) = std::pair(std::move(next), found);
  }
  return sides;
}

}  // namespace rowflock::cut
