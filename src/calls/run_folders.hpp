#pragma once

#include "calls/message.hpp"

// The calls that read and write files. They are apart from the others, so that a process that only
// computes need not load Arrow and NetCDF beside copies of its own. One process does them.

namespace rowflock::calls {

/// The model in the folder "path", its summary, and its labels if it has any.
Message load_run(const Message& request);

/// Writes a model, and any labels, as a run folder.
Message save_run(const Message& request);

}  // namespace rowflock::calls
