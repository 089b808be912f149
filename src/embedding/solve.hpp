#pragma once

#include "embedding/job.hpp"

namespace rowflock::embedding {

/// Like embed(), but takes the graph's weights as they are.
JobPointer<Embedding> solve(Hierarchy& hierarchy, const Request& request, State& state);

}  // namespace rowflock::embedding
