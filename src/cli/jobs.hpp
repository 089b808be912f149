#pragma once

#include "cli/options.hpp"

// The option -j, which does a launcher's work.

namespace rowflock::cli {

/// The command is to start again, on so many ranks.
struct NeedsRanks : std::exception {
  explicit NeedsRanks(int ranks) : count(ranks) {}

  int count;
};

/// Throws that if `jobs`, which is empty, a number or "all", asks for more ranks than this one.
/// Throws InputError if a launcher has started another number.
void ask_for_ranks(const std::string& jobs, const Options& options);

/// Replaces this process by a launcher of the same command. Returns only if that fails.
void start_again(int ranks, std::vector<std::string> words);

}  // namespace rowflock::cli
