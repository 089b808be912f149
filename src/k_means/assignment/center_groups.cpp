#include "k_means/assignment/center_groups.hpp"

#include <algorithm>

namespace rowflock::k_means {
namespace {

/// A group must cost more to search than its bound costs to keep. Both are in vector operations.
constexpr Index bound_cost = 16;
constexpr Index tile_overhead = 4;
/// Bounds take at most this part of the memory of float32 rows, or an allowance that the first
/// ranks share.
constexpr Index memory_divisor = 4;
constexpr Index shared_allowance = Index{96} << 20;

Index choose_group_size(Index k, Index dim, Index n_rows, int ranks, double spare_bytes) {
  const Index allowance = shared_allowance / std::clamp(ranks, 2, 16);
  constexpr Index tile = 2 * kernels::block;
  const Index worth_a_bound = tile * ceil_div(bound_cost, dim / 2 + tile_overhead);
  const Index affordable =
      std::max({Index{1}, dim / memory_divisor, allowance / (Index{sizeof(float)} * n_rows + 1)});
  const auto possible = static_cast<Index>(
      std::min<double>(affordable, 1 + spare_bytes / (sizeof(float) * (n_rows + 1.0))));
  const Index groups = std::clamp(k / worth_a_bound, Index{1}, possible);
  return round_up(ceil_div(k, groups), tile);
}

std::vector<double> distances_from(const Centers& centers, std::span<const Label> members,
                                   Label from) {
  std::vector<kernels::Match> matches;
  for (const Label member : members) matches.push_back({member, from});
  std::vector<double> squares(members.size());
  kernels::active().distances(centers, centers, matches, squares.data());
  return squares;
}

}  // namespace

void order_by_place(const Centers& centers, std::span<Label> members, Index group_size) {
  const Index groups = ceil_div(std::ssize(members), group_size);
  if (groups == 1) return;
  const auto farthest = [&](const std::vector<double>& squares) {
    return members[std::ranges::max_element(squares) - squares.begin()];
  };
  const auto to_one_end =
      distances_from(centers, members, farthest(distances_from(centers, members, members[0])));
  const auto to_other_end = distances_from(centers, members, farthest(to_one_end));

  std::vector<std::pair<double, Label>> along;
  for (std::size_t i = 0; i < members.size(); ++i) {
    along.emplace_back(to_one_end[i] - to_other_end[i], members[i]);
  }
  const Index half = groups / 2 * group_size;
  std::ranges::nth_element(along, along.begin() + half);
  std::ranges::transform(along, members.begin(), [](const auto& entry) { return entry.second; });
  order_by_place(centers, members.first(half), group_size);
  order_by_place(centers, members.subspan(half), group_size);
}

CenterGroups::CenterGroups(const Centers& centers, Index n_rows, int ranks, double spare_bytes)
    : group_size_(choose_group_size(centers.rows, centers.cols, n_rows, ranks, spare_bytes)),
      count_(ceil_div(centers.rows, group_size_)),
      by_slot_(iota<Label>(centers.rows)),
      group_of_(centers.rows) {
  order_by_place(centers, by_slot_, group_size_);
  for (Index slot = 0; slot < centers.rows; ++slot) {
    group_of_[by_slot_[slot]] = static_cast<Local>(slot / group_size_);
  }
}

}  // namespace rowflock::k_means
