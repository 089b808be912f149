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

/// Runs the same command on so many ranks, passes a request to stop on to them, and returns their
/// exit code.
int run_on_ranks(int ranks, std::vector<std::string> words);

/// In one of those ranks: shows progress on the terminal that the command was typed at, if any.
void attach_to_terminal();

}  // namespace rowflock::cli
