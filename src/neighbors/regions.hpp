#pragma once

#include <functional>
#include <memory>

#include "neighbors/search.hpp"

namespace rowflock::neighbors {

/// Points on their way between ranks.
struct PointBatch {
  Points points;
  Buffer<Index> rows;
  /// Whatever else the search needs to know of each; may have no columns.
  Matrix<Label> tags;

  NamedPoints named() const { return {points, rows}; }
};

/// One rank's region of space, and the points that live in it.
class Region {
 public:
  virtual ~Region() = default;

  /// How often each resident is searched for. Other ranks are asked in the last pass.
  virtual Label passes() const { return 1; }

  /// Improves the lists of these residents, in the matrix that the region was made with. This and
  /// search() may improve those of other residents too.
  virtual void search_residents(Label pass, std::span<const Local> listed) = 0;

  /// Improves `nearest` for other ranks' points.
  virtual void search(const PointBatch& queries, Matrix<Neighbor>& nearest) = 0;

  /// Is called after the last pass. Collective.
  virtual void finish() {}

  /// Lists the other ranks that may have points within `square` of resident `i`.
  virtual void other_ranks(Index i, double square, std::vector<int>& ranks) const = 0;
};

struct Placement {
  /// Each local point's cell. Points of one cell from one rank arrive next to each other.
  Buffer<Label> cells;
  /// How the cells are dealt to the ranks.
  Partition layout;
};

using MakeRegion =
    std::function<std::unique_ptr<Region>(const PointBatch& residents, Matrix<Neighbor>& nearest)>;

/// Moves each point to the rank of its cell. Each step searches for up to `batch` points:
/// there, and then on the ranks that the region names.
JobPointer<Accuracy> search_regions(const Comm& comm, NamedPoints points, const Matrix<Label>& tags,
                                    const Placement& placement, Index batch, SearchState& state,
                                    const MakeRegion& make_region);

}  // namespace rowflock::neighbors
