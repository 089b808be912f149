#pragma once

#include <string>
#include <vector>

// Starting ranks on this machine, for the program's -j and for Python's n_jobs.

namespace rowflock::launch {

/// The processors that this process may run on, within any quota of its control group.
int available_cores();

/// The words and the environment that start a command on so many ranks, as exec takes them.
class LocalRanks {
 public:
  /// One rank needs no launcher.
  LocalRanks(int ranks, const std::vector<std::string>& command);
  LocalRanks(const LocalRanks&) = delete;
  LocalRanks& operator=(const LocalRanks&) = delete;

  const char* program() const { return arguments_[0]; }
  char* const* arguments() const { return arguments_.data(); }
  char* const* environment() const { return variables_.data(); }

 private:
  std::vector<std::string> words_;
  std::vector<std::string> environment_;
  std::vector<char*> arguments_;
  std::vector<char*> variables_;
};

}  // namespace rowflock::launch
