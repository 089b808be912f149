#include "k_means/assignment/yinyang_assigner.hpp"
#include "k_means/assignment/shared_grid.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace rowflock::k_means {
namespace {

using kernels::block;
using kernels::Match;

/// Bounds are floats: they stay below the largest, and are widened by more than their rounding.
constexpr double largest_bound = 1e38;
constexpr double widening = 0x1p-20;
/// A chunk of rows stays in cache between its steps, and is long enough to pay for each.
constexpr Index cache_bytes = Index{512} << 10;
constexpr Index shortest_chunk = 512;
constexpr Index longest_chunk = 2048;
/// Up to this many vector operations, the distances to all centres cost little more than one to the
/// row's own. Each block of centres takes one for each pair of columns, and a few more.
constexpr Index cheap_search = 48;
constexpr Index block_overhead = 4;
constexpr float no_bound = std::numeric_limits<float>::infinity();
constexpr Label no_label = -1;

float above(double square, double scale) {
  const double distance = std::sqrt(square) * scale;
  return distance < largest_bound ? static_cast<float>(distance * (1 + widening)) : no_bound;
}

float below(double square, double scale) {
  return static_cast<float>(std::min(std::sqrt(square) * scale, largest_bound) * (1 - widening));
}

Index choose_chunk_rows(Index n_rows, Index words) {
  const Index fits = std::clamp<Index>(cache_bytes / (sizeof(kernels::Word) * words),
                                       shortest_chunk, longest_chunk);
  return round_up(std::clamp<Index>(n_rows, 1, fits), block);
}

}  // namespace

YinyangAssigner::YinyangAssigner(const Comm& comm, const DenseRows& rows, const Centers& start)
    : Assigner(rows.size()),
      kernel_(kernels::active()),
      comm_(comm),
      rows_(rows),
      grid_(rows.survey().grid),
      cache_(rows.on_grid(grid_)),
      groups_(start, rows.size(), comm.size(), rows.workspace().spare()),
      claim_(rows.workspace(),
             static_cast<double>(rows.size() * (groups_.count() - 1) * Index{sizeof(float)})),
      center_drift_(start.rows),
      group_drift_(groups_.count()),
      chunk_rows_(choose_chunk_rows(rows.size(), grid_.words())),
      upper_(round_up(rows.size(), chunk_rows_)),
      lower_(upper_.size() * groups_.count()),
      open_(chunk_rows_ + block),
      still_open_(chunk_rows_ + block),
      previous_(chunk_rows_),
      own_lower_(chunk_rows_),
      moves_(chunk_rows_),
      screening_(chunk_rows_) {
  labels_.resize(upper_.size(), -1);
}

void YinyangAssigner::reassign(const Centers& centers, const MoveSink& report) {
  const bool first_time = centers_.rows == 0;
  const Range all_groups{0, groups_.count()};
  const bool search_is_cheap =
      ceil_div(centers.rows, block) * (grid_.words() + block_overhead) <= cheap_search;
  follow(centers);
  for (first_ = 0; first_ < rows_.size(); first_ += chunk_rows_) {
    if (first_time) {
      open_all();
    } else {
      kernel_.loosen(chunk_rows_, &labels_[first_], center_drift_, group_drift_, &upper_[first_],
                     lower(0) + first_);
    }
    const std::span<const Local> open = list_open(all_groups, open_);
    if (open.empty()) continue;
    on_grid_ = &cache_.covering({first_, std::min(first_ + chunk_rows_, rows_.size())}, open);
    for (std::size_t i = 0; i < open.size(); ++i) previous_[i] = labels_[open[i]];

    if (groups_.count() == 1 && (first_time || search_is_cheap)) {
      search_all(open);
    } else {
      if (!first_time) tighten(open);
      for (Index group = 0; group < groups_.count(); ++group) search(group);
    }
    constexpr std::size_t at_once = 128;  // bounds the matches held when all centres are close
    for (auto close = list_open(all_groups, still_open_); !close.empty();) {
      settle(close.first(std::min(at_once, close.size())));
      close = close.subspan(std::min(at_once, close.size()));
    }

    std::size_t moved = 0;
    for (std::size_t i = 0; i < open.size(); ++i) {
      moves_[moved] = {open[i], previous_[i], labels_[open[i]]};
      moved += previous_[i] != labels_[open[i]] ? 1 : 0;
    }
    report(std::span(moves_).first(moved));
  }
}

void YinyangAssigner::follow(const Centers& centers) {
  if (centers_.rows > 0) {
    std::vector<double> shifts(centers.rows);
    kernel_.distances_to_own(centers, centers_, iota<Label>(centers.rows).data(), shifts.data());
    std::ranges::fill(group_drift_, 0.0F);
    for (Label center = 0; center < centers.rows; ++center) {
      center_drift_[center] = above(shifts[center], grid_.scale);
      float& drift = group_drift_[groups_.group_of(center)];
      drift = std::max(drift, center_drift_[center]);
    }
  }
  centers_ = {};
  centers_ = shared_copy(comm_, centers);
  centers_on_grid_ = shared_on_grid(comm_, centers, grid_);
  panel_ = shared_panel(comm_, centers_on_grid_, groups_.by_slot());
}

void YinyangAssigner::open_all() {
  for (Index row = first_; row < first_ + chunk_rows_; ++row) {
    // The padding after the last row is never open.
    labels_[row] = row < rows_.size() ? no_label : 0;
    upper_[row] = row < rows_.size() ? no_bound : std::numeric_limits<float>::quiet_NaN();
  }
  std::fill_n(lower(0) + first_, chunk_rows_ * groups_.count(), 0.0F);
  std::ranges::fill(own_lower_, no_bound);
}

void YinyangAssigner::tighten(std::span<const Local> open) {
  kernel_.screen_own(*on_grid_, open, centers_on_grid_, labels_.data(), screening_);
  for (std::size_t i = 0; i < open.size(); ++i) {
    const Local row = open[i];
    upper_[row] = std::min(upper_[row], upper_bound(row, labels_[row], screening_.upper[i]));
    own_lower_[row - first_] = screening_.lower[i];
  }
}

void YinyangAssigner::search_all(std::span<const Local> open) {
  kernel_.screen_nearest(*on_grid_, open, *panel_, groups_.slots(0), screening_);
  float* const bounds = lower(0);
  for (std::size_t i = 0; i < open.size(); ++i) {
    const Local row = open[i];
    labels_[row] = screening_.slot[i];
    upper_[row] = upper_bound(row, screening_.slot[i], screening_.upper[i]);
    bounds[row] = screening_.rest[i];
  }
}

void YinyangAssigner::search(Index group) {
  const std::span<const Local> open = list_open({group, group + 1}, still_open_);
  if (open.empty()) return;
  kernel_.screen_nearest(*on_grid_, open, *panel_, groups_.slots(group), screening_);
  float* const bounds = lower(group);
  const Label* const center_in = groups_.by_slot().data();
  for (std::size_t i = 0; i < open.size(); ++i) {
    const Local row = open[i];
    const Label nearest = center_in[screening_.slot[i]];
    // A wrong move here would be harmless: the bounds stay true, and settle() would undo it.
    const bool is_other = nearest != labels_[row];
    const bool is_nearer = screening_.lower[i] < own_lower_[row - first_];
    if (is_other & is_nearer) {  // one branch, rarely taken
      leave_center(row, own_lower_[row - first_]);
      labels_[row] = nearest;
      upper_[row] = upper_bound(row, nearest, screening_.upper[i]);
      own_lower_[row - first_] = screening_.lower[i];
    }
    bounds[row] = (nearest == labels_[row] ? screening_.rest : screening_.lower)[i];
  }
}

void YinyangAssigner::settle(std::span<const Local> open) {
  std::vector<Match> matches;
  for (const Local row : open) matches.push_back({row, labels_[row]});
  std::vector<double> best(open.size());
  rows_.distances(centers_, matches, best.data());
  for (std::size_t i = 0; i < open.size(); ++i) upper_[open[i]] = above(best[i], grid_.scale);

  const float margin = kernels::slack(on_grid_->rounding, panel_->rounding);
  std::vector<Local> list;
  std::vector<std::size_t> place;
  std::vector<std::int32_t> limits;
  std::vector<kernels::Hit> within;
  std::vector<std::size_t> place_of_match;
  matches.clear();
  for (Index group = 0; group < groups_.count(); ++group) {
    list.clear();
    place.clear();
    limits.clear();
    within.clear();
    for (std::size_t i = 0; i < open.size(); ++i) {
      if (lower(group)[open[i]] > upper_[open[i]]) continue;
      list.push_back(open[i]);
      place.push_back(i);
      limits.push_back(kernels::half_square_limit(upper_[open[i]], margin));
    }
    kernel_.screen_within(*on_grid_, list, limits.data(), *panel_, groups_.slots(group), nullptr,
                          within);
    for (const kernels::Hit& hit : within) {
      const auto [listed, slot] = hit.match;
      if (groups_.by_slot()[slot] == labels_[list[listed]]) continue;
      matches.push_back({list[listed], groups_.by_slot()[slot]});
      place_of_match.push_back(place[listed]);
    }
  }

  std::vector<double> squares(matches.size());
  rows_.distances(centers_, matches, squares.data());
  for (std::size_t m = 0; m < matches.size(); ++m) {
    const auto [row, rival] = matches[m];
    double& own = best[place_of_match[m]];
    if (squares[m] < own || (squares[m] == own && rival < labels_[row])) {
      leave_center(row, below(own, grid_.scale));
      labels_[row] = rival;
      own = squares[m];
      upper_[row] = above(own, grid_.scale);
    }
  }
}

std::span<const Local> YinyangAssigner::list_open(Range groups, Buffer<Local>& list) {
  const Index count =
      kernel_.list_open(chunk_rows_, groups.size(), &upper_[first_], lower(groups.begin) + first_,
                        static_cast<Local>(first_), list.data());
  return std::span(list).first(count);
}

void YinyangAssigner::leave_center(Local row, float lower_bound) {
  if (labels_[row] == no_label) return;
  float& bound = lower(groups_.group_of(labels_[row]))[row];
  bound = std::min(bound, lower_bound);
}

}  // namespace rowflock::k_means
