#pragma once

#include "calls/message.hpp"

namespace rowflock::calls {

/// perform() in this process. A long enough pass that treats each dense row by itself is shared
/// among so many threads, which unlike ranks need no copy of the rows.
Message perform_on_threads(const Message& request, int threads);

}  // namespace rowflock::calls
