#pragma once

#include "comm/comm.hpp"
#include "rowflock/io.hpp"

// Between the rows of an input and those that --missing drop has left of them.

namespace rowflock::cli {

/// This rank's rows with a row of −1, or of NaN, put in at each of the `dropped` positions.
class WithGaps {
 public:
  WithGaps(const ArrayView& array, std::span<const Index> dropped);
  WithGaps(const WithGaps&) = delete;
  WithGaps& operator=(const WithGaps&) = delete;

  const ArrayView& view() const { return view_; }

 private:
  std::variant<Buffer<std::int32_t>, Buffer<Index>, Buffer<float>, Buffer<double>> values_;
  ArrayView view_;
};

/// With NaN in the `masked` columns, and the way back.
Matrix<double> with_masked_columns(const Matrix<double>& rows, std::span<const Index> masked);
Matrix<double> without_masked_columns(const Matrix<double>& rows, std::span<const Index> masked);

/// Numbers the vertices as the input numbers its rows. A dropped row becomes an isolated vertex,
/// and still has no row in `neighbors`. Collective.
void number_as_input(const Comm& comm, std::span<const Index> dropped, NeighborGraph& found);

}  // namespace rowflock::cli
