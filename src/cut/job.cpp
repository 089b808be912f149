#include "cut/job.hpp"

#include <algorithm>

#include "comm/sums.hpp"
#include "cut/band.hpp"
#include "cut/improve.hpp"

namespace rowflock::cut {
namespace {

/// Every rank holds a coarse level of up to this size.
constexpr Index coarse_vertices = 70'000;
constexpr Index coarse_entries = 800'000;
/// Each rank splits it as often as this much work allows, within limits, and polishes the best
/// part.
constexpr Index trial_entries = 2'000'000;
constexpr Index vertex_cost = 4;
constexpr Index fewest_trials = 3;
constexpr Index most_trials = 24;
constexpr Index trials_per_polished = 4;
/// On a graph below this size the eigenvectors offer few orders, and random ones cost nothing.
constexpr Local tiny = 100;
/// The share of the weight in which a flow seeks a better cut: on the coarse level, and on a band.
constexpr double coarse_reach = 0.025;
constexpr std::array band_reaches{0.02, 0.05, 0.01};
constexpr int most_flows = 3;
/// A band holds this part of the graph, within limits of time and memory.
constexpr Index band_divisor = 4;
constexpr Index smallest_band = 20'000;
constexpr Index largest_band = 150'000;
/// A flow or a round has missed unless it brings the cut below this part of what it was.
constexpr double flow_gain = 0.995;
constexpr double round_gain = 0.997;
constexpr int most_misses = 2;
constexpr int most_rounds = 40;

/// The number of the finest level that every rank can hold. Builds it if need be.
Index small_level(Hierarchy& hierarchy) {
  for (Index number = 0;; ++number) {
    const LocalGraph& graph = hierarchy.level(number).graph;
    if (graph.total_rows() <= coarse_vertices && graph.total_entries() <= coarse_entries)
      return number;
    if (number + 1 < hierarchy.depth()) continue;
    Leaders groups = aggregate(graph);
    if (ratio(graph.comm().sum(number_groups(graph, groups).second), graph.total_rows()) >
        Hierarchy::stalled) {
      // What is left has few edges, so vertices are paired as they come.
      for (Index v = 0; v < graph.rows(); ++v) groups[v] = graph.halo.global(v - v % 2);
    }
    hierarchy.add_level(std::move(groups), false);
  }
}

/// The best of the ranks' splits of one small graph, on all of them.
Sides best_of_ranks(const Comm& comm, Sides sides, Quality quality) {
  const std::vector<Quality> all = comm.allgather(quality);
  if (std::ranges::min_element(all, std::less()) - all.begin() != comm.rank())
    std::ranges::fill(sides, 0);
  comm.allreduce(sides, MPI_MAX);
  return sides;
}

Quality polish(const SmallGraph& graph, Sides& sides, double limit, double reach, Random random) {
  Quality quality = cycle(graph, sides, limit, random);
  for (int round = 0; round < most_flows && cut_band(graph, sides, limit, reach); ++round) {
    const Quality before = std::exchange(quality, move_vertices(graph, sides, limit));
    if (quality.cut > flow_gain * before.cut) break;
  }
  return quality;
}

/// Each rank tries its own directions among the eigenvectors, and polishes the best few.
Sides split_small(const Comm& comm, const SmallGraph& graph, const Matrix<double>& vectors,
                  double limit, Random random) {
  const Index trials =
      std::clamp<Index>(trial_entries / (std::ssize(graph.targets) + vertex_cost * graph.size()),
                        fewest_trials, most_trials);
  std::vector<std::pair<Quality, Sides>> candidates;
  for (Index trial = 0; trial < trials; ++trial) {
    const Index number = trial * comm.size() + comm.rank();
    const Random draws = random.stream(number);
    Buffer<double> key(graph.size(), 0.0);
    for (Index j = 0; j < vectors.cols; ++j) {
      const double share =
          number < vectors.cols ? (number == j ? 1 : 0) : draws.normal(j) / (j + 1);
      for (Local v = 0; v < graph.size(); ++v) key[v] += share * vectors(v, j);
    }
    for (Local v = 0; graph.size() < tiny && trial % 2 == 1 && v < graph.size(); ++v)
      key[v] = draws.uniform(v);
    Sides sides = split_along(graph, key, limit, draws);
    candidates.emplace_back(quality_of(graph, sides, limit), std::move(sides));
  }
  const auto better = [](const auto& a, const auto& b) { return a.first < b.first; };
  std::ranges::sort(candidates, better);
  candidates.resize(ceil_div(trials, trials_per_polished));
  for (auto& [quality, sides] : candidates)
    quality = polish(graph, sides, limit, coarse_reach, random.stream(-1));
  auto& [quality, sides] = *std::ranges::min_element(candidates, better);
  return best_of_ranks(comm, std::move(sides), quality);
}

class BalancedCut final : public Job<Sides> {
 public:
  BalancedCut(Hierarchy& hierarchy, const Buffer<double>& vertex_weights,
              const Matrix<double>& vectors, double limit, State& state, Random random)
      : hierarchy_(hierarchy),
        graph_(hierarchy.graph()),
        comm_(graph_.comm()),
        vectors_(vectors),
        limit_(limit),
        state_(state),
        random_(random) {
    hierarchy.reorder();
    weights_ = hierarchy.to_ordered(vertex_weights);
    sides_ = hierarchy.to_ordered(state.sides);
    quality_ = judge(sides_);
  }

  std::optional<Sides> step() override {
    Sides next = state_.rounds == 0 ? split_coarse_level() : improve_band();
    const Quality found = judge(next);
    const bool has_gained = state_.rounds++ == 0 || found.overload < quality_.overload ||
                            found.cut < round_gain * quality_.cut;
    state_.misses = has_gained ? 0 : state_.misses + 1;
    if (found < quality_) std::tie(sides_, quality_) = std::pair(std::move(next), found);
    if (state_.rounds <= most_rounds && state_.misses < most_misses &&
        (quality_.cut > 0 || quality_.overload > 0))
      return {};
    return hierarchy_.to_given(std::move(sides_));
  }

  void update_state() override { state_.sides = hierarchy_.to_given(sides_); }

 private:
  Quality judge(const Sides& sides) const {
    const std::vector<double> loads = sum_by_label(comm_, weights_, sides, 2);
    return Quality::of(cut_weight(graph_, sides), {loads[0], loads[1]}, limit_);
  }

  Sides split_coarse_level() {
    const Index coarse = small_level(hierarchy_);
    const auto summed = [&](Buffer<double> rows, Index width) {
      for (Index number = 1; number <= coarse; ++number)
        hierarchy_.level(number).aggregates->sum_up(std::exchange(rows, {}), width, rows);
      return comm_.concatenate(rows);
    };
    const LocalGraph& spread = hierarchy_.level(coarse).graph;
    Graph whole = replicated(comm_, LocalGraph(spread).global());
    whole.vertex_weights = summed(weights_, 1);
    SmallGraph small;
    append_rows(whole, small);
    const Buffer<double> members = summed(Buffer<double>(graph_.rows(), 1.0), 1);
    Matrix<double> means(small.size(), vectors_.cols);
    means.values = summed(hierarchy_.to_ordered(vectors_).values, means.cols);
    for (Index e = 0; e < std::ssize(means.values); ++e) means.values[e] /= members[e / means.cols];

    const Sides split = split_small(comm_, small, means, limit_, random_.stream(0));
    Sides sides(split.begin() + spread.halo.mine().begin, split.begin() + spread.halo.mine().end);
    for (Index number = coarse; number > 0; --number)
      sides = hierarchy_.level(number).aggregates->project(sides);
    sides.resize(graph_.rows());
    return sides;
  }

  /// Ranks work on the same band with different luck and reach. A boundary too large for one band
  /// is visited in random parts.
  Sides improve_band() const {
    const Random of_round = random_.stream(state_.rounds);
    const Band band(graph_, weights_, sides_,
                    std::clamp(graph_.total_rows() / band_divisor, smallest_band, largest_band),
                    of_round);
    Sides split = band.sides();
    const double reach = band_reaches[(state_.rounds + comm_.rank()) % band_reaches.size()];
    const Random draws = of_round.stream(comm_.rank());
    const Quality reached = band.is_complete() ? polish(band.graph(), split, limit_, reach, draws)
                                               : cycle(band.graph(), split, limit_, draws);
    Sides next = sides_;
    band.apply(best_of_ranks(comm_, std::move(split), reached), next);
    return next;
  }

  Hierarchy& hierarchy_;
  const LocalGraph& graph_;
  const Comm& comm_;
  const Matrix<double>& vectors_;
  double limit_;
  State& state_;
  Random random_;
  /// These two are in the hierarchy's order.
  Buffer<double> weights_;
  Sides sides_;
  Quality quality_;
};

}  // namespace

JobPointer<Sides> balanced_cut(Hierarchy& hierarchy, const Buffer<double>& vertex_weights,
                               const Matrix<double>& vectors, double limit, State& state,
                               Random random) {
  return std::make_unique<BalancedCut>(hierarchy, vertex_weights, vectors, limit, state, random);
}

}  // namespace rowflock::cut
