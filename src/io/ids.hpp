#pragma once

#include <optional>

#include "comm/strings.hpp"
#include "rowflock/io.hpp"

namespace rowflock::io {

/// IDs that are all integers, spelled the one usual way, are written as integers. Collective.
std::optional<Buffer<Index>> as_integers(const Comm& comm, const Strings& names);

}  // namespace rowflock::io
