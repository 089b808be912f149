#pragma once

#include "cut/parts.hpp"

namespace rowflock::cut {

/// A move that a vertex's rank puts to all ranks, which then decide alike.
struct Offer {
  double merit;
  double weight;
  Index vertex;
  Label from;
  /// −1 if any part will do.
  Label to = -1;
};

/// An own vertex's move to any part, with no merit yet.
inline Offer bare_offer(const Parts& parts, Index v) {
  return {0, parts.weights[v], parts.graph.halo.global(v), parts.labels[v]};
}

/// The same, whose merit is minus the weight of the edges that it would cut.
inline Offer offer_of(const Parts& parts, Index v) {
  Offer offer = bare_offer(parts, v);
  parts.graph.for_each_edge(v, [&](Local u, double weight) {
    offer.merit -= parts.labels[u] == offer.from ? weight : 0;
  });
  return offer;
}

/// Collective.
inline void make_moves(Parts& parts, std::span<const Offer> moves) {
  const Range mine = parts.graph.halo.mine();
  for (const Offer& move : moves) {
    if (mine.contains(move.vertex)) parts.labels[move.vertex - mine.begin] = move.to;
  }
  parts.graph.halo.update(parts.labels.data());
}

}  // namespace rowflock::cut
