#pragma once

#include "comm/comm.hpp"
#include "core/bytes.hpp"
#include "rowflock/graph.hpp"

namespace rowflock::io {

/// An external sort of a matrix's entries by row. Each rank's rows are cut into bins, and a piece
/// of entries goes into a scratch file in the order of its bins. They come back in rounds of whole
/// bins.
class SpilledEntries {
 public:
  /// A rank is to get about `piece` entries in each of about `rounds`.
  SpilledEntries(Partition layout, int ranks, Index piece, Index rounds);

  Index piece() const { return piece_; }
  void write(const Buffer<Edge>& entries);

  /// Follows the last write. Returns the entries of this rank's rows. Collective.
  Index plan_rounds(const Comm& comm);
  /// Each is the same range of every rank's local rows.
  const std::vector<Range>& rounds() const { return rounds_; }
  /// Those that this rank wrote. To be called for each round in turn.
  Buffer<Edge> read(Range round);

 private:
  Index local_row(const Edge& entry) const {
    return entry.from - layout_.of(layout_.owner(entry.from)).begin;
  }

  Partition layout_;
  Index piece_;
  Index bin_rows_;
  /// For each rank and bin.
  Matrix<Index> counts_;
  std::shared_ptr<Scratch> file_;
  /// Of each piece, the entries that are still to be read.
  std::vector<Range> unread_;
  std::vector<Range> rounds_;
};

}  // namespace rowflock::io
