#pragma once

#include "comm/comm.hpp"
#include "rowflock/points.hpp"

namespace rowflock::calls {

/// From each row to every centre: Euclidean, or 1 − cos. They come from inner products, so one near
/// 0 has only half its digits. Defined for float and double. Collective.
template <class T>
Matrix<T> center_distances(const Comm& comm, DataView points, const Matrix<double>& centers,
                           Metric metric);

}  // namespace rowflock::calls
