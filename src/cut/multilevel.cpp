#include "cut/multilevel.hpp"

#include "cut/anneal.hpp"
#include "cut/divide.hpp"
#include "cut/pairs.hpp"
#include "cut/repair.hpp"

namespace rowflock::cut {
namespace {

// With few parts, the cut depends on where the first splits fall, and coarse levels are poor judges
// of that. So rivals are more, start on a finer level, and stay longer.

/// Every rank holds the first level. It has up to so many vertices over k², within limits.
constexpr Index most_first_vertices = 280'000;
constexpr Index fewest_first_vertices = 5000;
constexpr Index most_first_entries = 800'000;
/// The rivals are so many over √k, unless their splits would pass more than so many entries.
constexpr double rival_count = 32;
constexpr double splitting_work = 2e7;
/// The rivals on a level are together as large as the graph times this over k³, or a quarter of it.
constexpr double rival_size = 32;
constexpr double least_rival_size = 0.25;
/// Rivals that agree on this share of the weight would come to the same end.
constexpr double alike = 0.985;

/// A graph with fewer entries gets as much work as one with so many. A vertex counts for a few.
constexpr Index small_graph = 1'000'000;
constexpr Index vertex_cost = 4;
/// Annealing on a level passes so many times the graph's entries, at most.
constexpr Index annealing_passes = 120;
/// On coarse levels the parts are to move far, and on the finest only to smooth their boundaries.
constexpr double coarse_heat = 0.45;
constexpr double fine_heat = 0.3;
/// Flows add nothing to annealing on a coarse level with fewer vertices in a part.
constexpr Index fewest_for_flows = 300;

struct Rival {
  Quality quality;
  Buffer<Label> labels;
};

Index size_of(const LocalGraph& graph) {
  return graph.total_entries() + vertex_cost * graph.total_rows();
}

bool are_alike(const Levels& levels, Index level, const Rival& a, const Rival& b) {
  const Label k = levels.goal().n_parts;
  Matrix<double> shared(k, k, 0.0);
  for (Index v = 0; v < levels[level].graph.rows(); ++v)
    shared(a.labels[v], b.labels[v]) += levels.weights(level)[v];
  levels[level].graph.comm().allreduce(shared.values);
  double same = 0;
  for (Label part = 0; part < k; ++part) same += std::ranges::max(shared.row(part));
  return same > alike * std::reduce(shared.values.begin(), shared.values.end());
}

/// The best of the rivals on a level, up to `count` different ones.
std::vector<Rival> leading(const Levels& levels, Index level, std::vector<Rival> rivals,
                           Index count) {
  std::ranges::stable_sort(rivals, std::less(), &Rival::quality);
  std::vector<Rival> kept;
  for (Rival& rival : rivals) {
    const auto is_like = [&](const Rival& other) { return are_alike(levels, level, rival, other); };
    if (std::ssize(kept) < count && std::ranges::none_of(kept, is_like))
      kept.push_back(std::move(rival));
  }
  return kept;
}

std::vector<Rival> first_rivals(const Levels& levels, Index level, Division& division,
                                Random random) {
  const LocalGraph& graph = levels[level].graph;
  const Label k = levels.goal().n_parts;
  const double affordable = splitting_work / static_cast<double>(size_of(graph)) / std::log2(k + 1);
  const auto count =
      static_cast<Index>(std::max(1.0, std::min(rival_count / std::sqrt(k), affordable)));
  std::vector<Rival> rivals;
  for (Buffer<Label>& labels :
       division.start(graph, levels.weights(level), level == 0, count, random)) {
    Parts parts = levels.parts(level, std::move(labels), division.spans());
    // What little they are out of balance is soon repaired.
    rivals.push_back({{.cut = parts.quality().cut}, std::move(parts.labels)});
  }
  return rivals;
}

/// Annealing can melt what flows have found, and is then undone.
void anneal_if_better(Parts& parts, double heat, Index work, Random random) {
  Rival before{parts.quality(), parts.labels};
  anneal(parts, heat, work, random);
  rebalance(parts);
  if (before.quality < parts.quality()) parts.labels = std::move(before.labels);
}

}  // namespace

Buffer<Label> through_levels(Levels& levels, const Buffer<Label>* given, Random random) {
  const auto [k, limit] = levels.goal();
  const Index top = levels.coarsen_to(std::max(most_first_vertices / k / k, fewest_first_vertices),
                                      most_first_entries, random.stream(-1));
  const Index size = std::max(size_of(levels[0].graph), small_graph);
  Division division(k, limit);
  std::vector<Rival> rivals = first_rivals(levels, top, division, random.stream(-2));

  for (Index level = top; level >= 0; --level) {
    const LocalGraph& graph = levels[level].graph;
    const auto room = static_cast<Index>(std::max(rival_size / k / k / k, least_rival_size) *
                                         ratio(size, size_of(graph)));
    rivals = leading(levels, std::min(level + 1, top), std::move(rivals), std::max<Index>(room, 1));
    if (level < top) {
      division.descend(graph, level == 0);
      for (Rival& rival : rivals)
        rival.labels = levels[level + 1].aggregates->project(rival.labels);
    }
    if (level == 0 && given != nullptr) rivals.push_back({{}, *given});
    const Index count = std::ssize(rivals);
    for (Index number = 0; number < count; ++number) {
      const Random draws = random.stream(level).stream(number);
      Parts parts = levels.parts(level, std::move(rivals[number].labels), division.spans());
      if (level < top) division.divide(parts, draws.stream(0));
      anneal_if_better(parts, level > 0 ? coarse_heat : fine_heat, annealing_passes * size / count,
                       draws.stream(1));
      // On the finest level that comes next anyway.
      if (level > 0 ? graph.total_rows() > fewest_for_flows * k : count > 1) refine_pairs(parts);
      rivals[number] = {parts.quality(), std::move(parts.labels)};
    }
  }
  return std::move(std::ranges::min_element(rivals, std::less(), &Rival::quality)->labels);
}

void refine_again(Parts& parts, Random random) {
  if (!refine_pairs(parts))
    anneal_if_better(parts, fine_heat, annealing_passes * size_of(parts.graph), random);
}

}  // namespace rowflock::cut
