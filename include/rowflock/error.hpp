#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace rowflock {

/// Messages and notes name an option as `name` or `name = value`, in backticks, by its member in
/// the options' struct. This gives them in the words of another front end. `value` may be empty.
std::string spell_options(
    std::string_view message,
    const std::function<std::string(std::string_view name, std::string_view value)>& spell);

/// A failure that all ranks have agreed on: each throws it, with the same message. Any other
/// exception may have hit one rank alone, and calls for MPI_Abort.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message);
  Error(const Error& other) noexcept;
  Error& operator=(const Error& other) = default;
  ~Error() override;
};

/// Bad options or data. The message names the cause and the place.
class InputError : public Error {
 public:
  using Error::Error;
};

/// The machine failed: a full disk, too little memory.
class SystemError : public Error {
 public:
  using Error::Error;
};

/// The eigensolver missed its tolerance within its bounded work.
class ConvergenceError : public Error {
 public:
  using Error::Error;
};

/// The job has saved its progress and stopped, as its CheckpointOptions asked.
class Interrupted : public Error {
 public:
  using Error::Error;
};

}  // namespace rowflock
