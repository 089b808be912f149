#pragma once

#include <limits>
#include <optional>

#include "k_means/assignment/center_groups.hpp"
#include "k_means/rows/dense_rows.hpp"

namespace rowflock::k_means {

/// Assigns dense rows exactly while computing few distances. Each row keeps, in grid units,
///
///   upper     ≥ its distance to its own centre,
///   lower[g]  ≤ its distance to every other centre of group g.
///
/// A row whose lower bounds all exceed its upper bound has the right label. The rest are "open",
/// and go through ever dearer steps until they are not: a fresh distance to their own centre, a
/// search of the open groups on the grid, and exact distances to the centres too close to call.
/// With one group this is Hamerly's method, with several it is Yinyang.
class YinyangAssigner final : public Assigner {
 public:
  YinyangAssigner(const Comm& comm, const DenseRows& rows, const Centers& start);

  void reassign(const Centers& centers, const MoveSink& report) override;

 private:
  void follow(const Centers& centers);
  void open_all();
  void tighten(std::span<const Local> open);
  void search(Index group);
  /// For a single group, whose slots are the centres in order.
  void search_all(std::span<const Local> open);
  void settle(std::span<const Local> open);

  /// The open rows of the current chunk, judging by `groups` only.
  std::span<const Local> list_open(Range groups, Buffer<Local>& list);
  /// Indexed by row, for rows of the current chunk.
  float* lower(Index group) {
    return lower_.data() + first_ * (groups_.count() - 1) + group * chunk_rows_;
  }
  float upper_bound(Local row, Label center, float on_grid) const {
    const bool clipped = on_grid_->is_clipped(row) || centers_on_grid_.is_clipped(center);
    return clipped ? std::numeric_limits<float>::infinity() : on_grid;
  }
  void leave_center(Local row, float lower_bound);

  const kernels::Kernels& kernel_;
  const Comm& comm_;
  const DenseRows& rows_;
  const kernels::Grid& grid_;
  GridCache& cache_;
  /// Has the open rows of the current chunk.
  const kernels::GridRows* on_grid_ = nullptr;
  CenterGroups groups_;
  Workspace::Claim claim_;

  Centers centers_;
  kernels::GridRows centers_on_grid_;
  std::optional<kernels::Panel> panel_;
  std::vector<float> center_drift_;
  std::vector<float> group_drift_;

  // Rows are handled a chunk at a time, so that they stay in cache from group to group.
  Index chunk_rows_;
  Index first_ = 0;
  Buffer<float> upper_;
  Buffer<float> lower_;

  Buffer<Local> open_;
  Buffer<Local> still_open_;
  Buffer<Label> previous_;
  Buffer<float> own_lower_;
  Buffer<Move> moves_;
  kernels::Screening screening_;
};

}  // namespace rowflock::k_means
