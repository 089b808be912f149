#pragma once

#include <fmt/format.h>

#include <limits>
#include <string_view>
#include <utility>

#include "rowflock/error.hpp"

namespace rowflock {

/// Throws InputError. Call it where every rank does, or inside Comm::agree.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw InputError(fmt::format(message, std::forward<Args>(args)...));
}

/// Runs work whose InputError does not name the file, and puts the name in front.
template <class Work>
auto naming(std::string_view file, Work work) {
  try {
    return work();
  } catch (const InputError& error) {
    refuse("{}: {}", file, error.what());
  }
}

/// Whether the stack is being unwound by an exception that the other ranks may know nothing of. A
/// destructor must then not communicate: it would wait for ever, before anyone can call MPI_Abort.
bool is_failing_alone();

/// Converts a count, refusing one that does not fit.
template <class To, class From>
To narrow(From count, std::string_view what) {
  if (!std::in_range<To>(count)) {
    refuse("{} is {}, above the limit of {}", what, count, std::numeric_limits<To>::max());
  }
  return static_cast<To>(count);
}

}  // namespace rowflock
