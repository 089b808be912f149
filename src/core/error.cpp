#include "rowflock/error.hpp"

#include <atomic>

#include "core/cancel.hpp"
#include "core/check.hpp"

namespace rowflock {
namespace {

std::atomic<int> live_errors = 0;

}  // namespace

Error::Error(const std::string& message) : std::runtime_error(message) {
  ++live_errors;
}

Error::Error(const Error& other) noexcept : std::runtime_error(other) {
  ++live_errors;
}

Error::~Error() {
  --live_errors;
}

void throw_cancelled() {
  throw Interrupted("the call was cancelled");
}

bool is_failing_alone() {
  // A destructor cannot see the type of the exception that runs it, but can count.
  return std::uncaught_exceptions() > 0 && live_errors == 0;
}

}  // namespace rowflock
