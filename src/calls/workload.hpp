#pragma once

#include "calls/message.hpp"

namespace rowflock::calls {

/// Whether a request for all the rows is so much work that it pays to send it to other processes.
bool is_worth_ranks(const Message& request);

}  // namespace rowflock::calls
