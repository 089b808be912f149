#include "cut/repair.hpp"

#include <limits>
#include <set>

#include "core/row_sums.hpp"

namespace rowflock::cut {
namespace {

/// Every rank sees the best offers of a round, up to so many.
constexpr Index most_offers = 1 << 16;
/// A part sheds this share of its overload in a round, so that the next one sees the new boundary.
constexpr double shed_share = 0.5;
/// Packing is NP-hard, so the search for one has to end somewhere.
constexpr int most_repackings = 200;

struct Offer {
  double merit;
  double weight;
  Index vertex;
  Label from;
  /// −1 if any part will do.
  Label to = -1;
};

std::vector<double> rooms_of(const Parts& parts) {
  std::vector<double> rooms = parts.loads();
  for (Label part = 0; part < parts.count(); ++part) rooms[part] = parts.limits[part] - rooms[part];
  return rooms;
}

void apply(Parts& parts, std::span<const Offer> moves) {
  const Range mine = parts.graph.halo.mine();
  for (const Offer& move : moves) {
    if (mine.contains(move.vertex)) parts.labels[move.vertex - mine.begin] = move.to;
  }
  parts.graph.halo.update(parts.labels.data());
}

/// The moves that lose the least for their weight, as many as would relieve each part.
std::vector<Offer> offers_to_shed(const Parts& parts, std::vector<double> rooms) {
  const double most_room = std::ranges::max(rooms);
  std::vector<Offer> offers;
  RowSums ties(parts.count());
  for (Index v = 0; v < parts.graph.rows(); ++v) {
    Offer offer{0, parts.weights[v], parts.graph.halo.global(v), parts.labels[v]};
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

/// Each overloaded part passes a random vertex on, to a part that can best make room for it.
void force_moves(Parts& parts, Random random) {
  const Comm& comm = parts.comm();
  const std::vector<double> rooms = rooms_of(parts);
  std::vector<double> draws(parts.count(), 0.0);
  const auto draw = [&](Index v) {
    return parts.weights[v] > 0 ? random.uniform(parts.graph.halo.global(v)) : -1;
  };
  for (Index v = 0; v < parts.graph.rows(); ++v)
    draws[parts.labels[v]] = std::max(draws[parts.labels[v]], draw(v));
  comm.allreduce(draws, MPI_MAX);
  std::vector<Offer> moves;
  for (Index v = 0; v < parts.graph.rows(); ++v) {
    const Label part = parts.labels[v];
    if (rooms[part] < 0 && draw(v) == draws[part])
      moves.push_back({0, parts.weights[v], parts.graph.halo.global(v), part});
  }
  moves = comm.concatenate(moves);
  const double lightest = std::ranges::min(moves, {}, &Offer::weight).weight;

  // A part can make way only by shedding vertices lighter than the one that it gets.
  std::vector<double> firm_loads(parts.count(), 0.0);
  for (Index v = 0; v < parts.graph.rows(); ++v)
    firm_loads[parts.labels[v]] += parts.weights[v] >= lightest ? parts.weights[v] : 0;
  comm.allreduce(firm_loads);
  Buffer<Label> hosts = random.stream(0).permutation(parts.count());
  std::ranges::stable_partition(
      hosts, [&](Label part) { return firm_loads[part] + lightest <= parts.limits[part]; });
  for (std::size_t i = 0; i < moves.size(); ++i) moves[i].to = hosts[i % hosts.size()];
  apply(parts, moves);
}

}  // namespace

bool rebalance(Parts& parts) {
  // Rounding could pass a vertex to and fro for ever.
  for (double overload = std::numeric_limits<double>::infinity();;) {
    const std::vector<double> rooms = rooms_of(parts);
    const double left = std::ranges::fold_left(
        rooms, 0.0, [](double sum, double room) { return sum + std::max(0.0, -room); });
    if (left == 0 || left >= std::exchange(overload, left)) return left == 0;
    apply(parts,
          accepted(parts.comm().highest(offers_to_shed(parts, rooms), most_offers, &Offer::merit),
                   rooms));
  }
}

void repack(Parts& parts, Random random) {
  for (int round = 0; round < most_repackings && !rebalance(parts); ++round)
    force_moves(parts, random.stream(round));
}

void fill_empty_parts(Parts& parts) {
  const LocalGraph& graph = parts.graph;
  constexpr Index none = std::numeric_limits<Index>::max();
  std::vector<Index> firsts(parts.count(), none);
  for (Index v = graph.rows(); v-- > 0;) firsts[parts.labels[v]] = graph.halo.global(v);
  parts.comm().allreduce(firsts, MPI_MIN);
  const Index empty = std::ranges::count(firsts, none);
  if (empty == 0) return;

  std::vector<Offer> moves;
  for (Index v = 0; v < graph.rows(); ++v) {
    Offer offer{0, parts.weights[v], graph.halo.global(v), parts.labels[v]};
    graph.for_each_edge(v, [&](Local u, double weight) {
      offer.merit -= parts.labels[u] == offer.from ? weight : 0;
    });
    if (offer.vertex != firsts[offer.from]) moves.push_back(offer);
  }
  moves = parts.comm().highest(std::move(moves), empty, &Offer::merit);
  for (Label part = 0, next = 0; part < parts.count(); ++part) {
    if (firsts[part] == none) moves[next++].to = part;
  }
  apply(parts, moves);
}

}  // namespace rowflock::cut
