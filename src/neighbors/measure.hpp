#pragma once

#include "neighbors/search.hpp"

namespace rowflock::neighbors {

/// Gives the lists of these points their exact squared distances, and leaves them in their order.
/// The points may lie on the ranks in any order, best with neighbours together. Collective.
void measure_exactly(const Comm& comm, NamedPoints named, Matrix<Neighbor>& lists);

}  // namespace rowflock::neighbors
