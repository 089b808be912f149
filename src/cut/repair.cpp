#include "cut/repair.hpp"

#include <limits>
#include <set>

#include "core/row_sums.hpp"
#include "cut/offer.hpp"
#include "graph/cut_measures.hpp"

namespace rowflock::cut {
namespace {

/// Every rank sees the best offers of a round, up to so many.
constexpr Index most_offers = 1 << 16;
/// A part sheds this share of its overload in a round, so that the next one sees the new boundary.
constexpr double shed_share = 0.5;

/// The moves that lose the least for their weight, as many as would relieve each part.
std::vector<Offer> offers_to_shed(const Parts& parts, std::vector<double> rooms) {
  const double most_room = std::ranges::max(rooms);
  std::vector<Offer> offers;
  RowSums ties(parts.count());
  for (Index v = 0; v < parts.graph.rows(); ++v) {
    Offer offer = bare_offer(parts, v);
    if (rooms[offer.from] >= 0 || offer.weight == 0 || offer.weight > most_room) continue;
    parts.graph.for_each_edge(v,
                              [&](Local u, double weight) { ties.add(parts.labels[u], weight); });
    double lost = 0;
    double won = 0;
    ties.drain([&](Label part, double tie) {
      if (part == offer.from) lost = tie;
      if (rooms[part] >= offer.weight && tie > won) std::tie(won, offer.to) = std::pair(tie, part);
    });
    offer.merit = (won - lost) / offer.weight;
    offers.push_back(offer);
  }
  std::ranges::stable_sort(offers, std::greater(), &Offer::merit);
  std::vector<Offer> needed;
  for (const Offer& offer : offers) {
    if (rooms[offer.from] < 0) needed.push_back(offer);
    rooms[offer.from] += offer.weight;
  }
  return needed;
}

/// The offers that fit, with a part for each.
std::vector<Offer> accepted(const std::vector<Offer>& offers, std::vector<double> rooms) {
  std::set<std::pair<double, Label>> by_room;
  std::vector<double> to_shed(rooms.size());
  for (Label part = 0; part < std::ssize(rooms); ++part) {
    by_room.emplace(rooms[part], part);
    to_shed[part] = -shed_share * rooms[part];
  }
  std::vector<Offer> moves;
  for (Offer offer : offers) {
    if (offer.to < 0 || rooms[offer.to] < offer.weight) offer.to = by_room.rbegin()->second;
    if (to_shed[offer.from] <= 0 || rooms[offer.to] < offer.weight) continue;
    to_shed[offer.from] -= offer.weight;
    by_room.erase({rooms[offer.to], offer.to});
    by_room.emplace(rooms[offer.to] -= offer.weight, offer.to);
    moves.push_back(offer);
  }
  return moves;
}

}  // namespace

bool rebalance(Parts& parts) {
  // Rounding could pass a vertex to and fro for ever.
  for (double overload = std::numeric_limits<double>::infinity();;) {
    const std::vector<double> rooms = parts.rooms();
    const double left = overload_of(rooms);
    if (left == 0 || left >= std::exchange(overload, left)) return left == 0;
    make_moves(parts, accepted(parts.comm().highest(offers_to_shed(parts, rooms), most_offers,
                                                    &Offer::merit),
                               rooms));
  }
}

void fill_empty_parts(Parts& parts) {
  const LocalGraph& graph = parts.graph;
  const std::vector<Index> firsts = first_vertices(graph, parts.labels, parts.count());
  const Index empty = std::ranges::count(firsts, no_vertex);
  if (empty == 0) return;

  std::vector<Offer> moves;
  for (Index v = 0; v < graph.rows(); ++v) {
    const Offer offer = offer_of(parts, v);
    if (offer.vertex != firsts[offer.from]) moves.push_back(offer);
  }
  moves = parts.comm().highest(std::move(moves), empty, &Offer::merit);
  for (Label part = 0, next = 0; part < parts.count(); ++part) {
    if (firsts[part] == no_vertex) moves[next++].to = part;
  }
  make_moves(parts, moves);
}

}  // namespace rowflock::cut
