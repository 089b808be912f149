#pragma once

#include <functional>
#include <memory>

#include "neighbors/search.hpp"

namespace rowflock::neighbors {

/// Points on their way between ranks.
struct Cargo {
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

  /// Improves `nearest` with this region's points.
  virtual void search(const Cargo& queries, Matrix<Neighbor>& nearest) = 0;

  /// Lists the other ranks that may have points within `square` of resident `i`.
  virtual void other_ranks(Index i, double square, std::vector<int>& ranks) const = 0;
};

struct Homes {
  /// Each local point's cell. Points of one cell from one rank arrive next to each other.
  Buffer<Label> cells;
  /// How the cells are dealt to the ranks.
  Partition layout;
};

/// Moves each point to its home, searches there and then on the ranks that its region names, and
/// brings the answers back. Collective.
Matrix<Neighbor> search_regions(const Comm& comm, NamedPoints points, const Matrix<Label>& tags,
                                const Homes& homes, Index count,
                                const std::function<std::unique_ptr<Region>(const Cargo&)>& settle);

}  // namespace rowflock::neighbors
