#pragma once

#include "jobs/footprint.hpp"
#include "points/workspace.hpp"

namespace rowflock::jobs {

/// What a job on these points may take beyond its footprint, of which samples would like so many
/// rows. Collective; throws InputError if even the footprint does not fit.
WorkspacePointer workspace_for(const Comm& comm, DataView points, const Footprint& footprint,
                               double sample_rows, std::optional<Index> limit);

}  // namespace rowflock::jobs
