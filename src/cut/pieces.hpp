#pragma once

#include "cut/parts.hpp"
#include "cut/small_graph.hpp"

namespace rowflock::cut {

/// Disjoint sets of a level's vertices, each small enough for one rank.
struct Pieces {
  /// Own vertices, and the piece of each.
  Buffer<Local> members{};
  Buffer<Label> piece_of{};
  Label count = 0;
  /// If not empty, each piece's graph starts with two terminals that stand for the rest of
  /// these two parts. They have no weight yet.
  std::vector<std::array<Label, 2>> terminals{};
};

/// Gives a piece's vertices new labels.
using Relabel = std::function<void(Label piece, SmallGraph& graph, Buffer<Label>& labels)>;

/// Shares the pieces out among the ranks, which each relabel theirs. Collective.
void relabel_pieces(Parts& parts, const Pieces& pieces, const Relabel& relabel);

}  // namespace rowflock::cut
