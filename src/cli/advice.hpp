#pragma once

#include "cli/run.hpp"

namespace rowflock::cli {

/// Points out what most often spoils the clustering of a table, judging by a sample. Collective.
void advise(const Input& input, bool unscaled, bool are_chosen, Run& run);

}  // namespace rowflock::cli
