#pragma once

#include <string>
#include <vector>

#include "comm/exchange.hpp"
#include "comm/repartition.hpp"

// Moving strings between ranks as numbers move. Everything is collective.

namespace rowflock {

using Strings = std::vector<std::string>;

/// Every rank's strings in rank order. For bounded things only.
Strings concatenate(const Comm& comm, const Strings& mine);

Strings repartition(const Comm& comm, const Strings& mine, const Partition& target);

/// Shuffle::send() for strings.
Strings send(const Comm& comm, const Shuffle& shuffle, const Strings& mine);

}  // namespace rowflock
