#pragma once

#include "rowflock/error.hpp"

namespace rowflock::cli {

/// A message of the library, with its options spelled as flags.
std::string with_flags(std::string_view message);

}  // namespace rowflock::cli
