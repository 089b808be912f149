#pragma once

#include "comm/comm.hpp"
#include "rowflock/score.hpp"

// The labels that a caller gives, which may be any integers. Everything is collective.

namespace rowflock::score {

/// Throws InputError unless there is one for each row, and some rank has any.
void check_count(const Comm& comm, std::span<const Index> labels, Index n_rows);

/// This rank's rows that have a cluster. Throws InputError if no rank has any.
std::vector<Local> labelled_rows(const Comm& comm, std::span<const Index> labels);

/// The labels renumbered from 0, and how many there are.
std::pair<Buffer<Label>, Label> compact(const Comm& comm, std::span<const Index> labels);

}  // namespace rowflock::score
