#include "core/rows.hpp"
#include "points/intake.hpp"
#include "rowflock/spectral.hpp"

namespace rowflock {

Landmarks choose_landmarks(MPI_Comm caller, PointsView points, std::span<const Label> labels) {
  const Comm comm(caller);
  check_shape(comm, points);
  if (comm.any(std::ssize(labels) != points.rows))
    refuse("a rank's labels are not one for each of its rows");
  const Index count = std::min<Index>(50'000, ceil_div(16'000'000, points.dim));
  const std::vector<Local> rows = stratified_rows(comm, points.rows, count, Random(0));
  return {take_rows(points, rows), take_rows(labels.data(), 1, rows).values};
}

}  // namespace rowflock
