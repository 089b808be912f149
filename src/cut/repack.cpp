#include "cut/repack.hpp"

#include <ranges>
#include <set>

#include "cut/offer.hpp"
#include "cut/repair.hpp"

namespace rowflock::cut {
namespace {

/// Vertices are forced on parts so often, each time followed by up to so many rounds of swaps.
constexpr int most_forcings = 16;
constexpr int most_swaps = 8;
/// A part offers its cheapest vertices of so many different weights for swaps, and looks at those
/// of so many parts with the most room.
constexpr Index offered_weights = 16;
constexpr Index most_partners = 32;
/// Every rank holds up to so many offers.
constexpr Index most_swap_offers = Index{1} << 20;

/// For each part, the best of the offers that have different weights.
std::vector<std::vector<Offer>> varied(std::vector<Offer> offers, Label n_parts) {
  std::ranges::stable_sort(offers, std::greater(), &Offer::merit);
  std::vector<std::vector<Offer>> by_part(n_parts);
  for (const Offer& offer : offers) {
    std::vector<Offer>& kept = by_part[offer.from];
    if (std::ssize(kept) < offered_weights &&
        !std::ranges::contains(kept, offer.weight, &Offer::weight))
      kept.push_back(offer);
  }
  return by_part;
}

/// Each overloaded part trades a vertex for the lighter one that relieves it most. Returns whether
/// any could.
bool swap_vertices(Parts& parts) {
  std::vector<Offer> own;
  for (Index v = 0; v < parts.graph.rows(); ++v) own.push_back(offer_of(parts, v));
  own = varied(std::move(own), parts.count()) | std::views::join | std::ranges::to<std::vector>();
  const auto offers =
      varied(parts.comm().highest(std::move(own), most_swap_offers, &Offer::merit), parts.count());
  const std::vector<double> rooms = parts.rooms();
  std::vector<Label> partners;
  for (Label part = 0; part < parts.count(); ++part) {
    if (rooms[part] > 0) partners.push_back(part);
  }
  std::ranges::stable_sort(partners, {}, [&](Label part) { return rooms[part]; });

  std::vector<Offer> moves;
  for (Label part = 0; part < parts.count(); ++part) {
    if (rooms[part] >= 0) continue;
    std::pair<double, double> best{0, 0};
    std::array<Offer, 2> swap{};
    for (const Label partner : partners | std::views::reverse | std::views::take(most_partners)) {
      for (const auto [out, in] : std::views::cartesian_product(offers[part], offers[partner])) {
        const double relief = out.weight - in.weight;
        const std::pair worth{std::min(relief, -rooms[part]), out.merit + in.merit};
        if (relief > 0 && relief <= rooms[partner] && worth > best)
          std::tie(best, swap) = std::pair(worth, std::array{out, in});
      }
    }
    if (best.first == 0) continue;
    swap[0].to = swap[1].from;
    swap[1].to = part;
    moves.append_range(swap);
    std::erase(partners, swap[1].from);
  }
  make_moves(parts, moves);
  return !moves.empty();
}

/// Each overloaded part passes a random vertex on, to a part that can best make room for it.
void force_moves(Parts& parts, Random random) {
  const Comm& comm = parts.comm();
  const std::vector<double> rooms = parts.rooms();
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
    if (rooms[part] < 0 && draw(v) == draws[part]) moves.push_back(bare_offer(parts, v));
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
  make_moves(parts, moves);
}

/// Deals out the vertices of these parts again, the heaviest first, each to the part with the most
/// room (Graham's rule). Changes nothing, and returns false, unless they then all fit.
bool pack_greedily(Parts& parts, std::span<const Label> chosen) {
  std::vector<char> is_chosen(parts.count(), 0);
  std::set<std::pair<double, Label>> by_room;
  for (const Label part : chosen) {
    is_chosen[part] = 1;
    by_room.emplace(parts.limits[part], part);
  }
  std::vector<Offer> moves;
  for (Index v = 0; v < parts.graph.rows(); ++v) {
    if (is_chosen[parts.labels[v]] != 0 && parts.weights[v] > 0)
      moves.push_back(offer_of(parts, v));
  }
  if (parts.comm().sum(std::ssize(moves)) > most_swap_offers) return false;
  moves = parts.comm().highest(std::move(moves), most_swap_offers, &Offer::weight);
  for (Offer& move : moves) {
    const auto [room, part] = by_room.extract(std::prev(by_room.end())).value();
    if (room < move.weight) return false;
    move.to = part;
    by_room.emplace(room - move.weight, part);
  }
  make_moves(parts, moves);
  return true;
}

}  // namespace

void repack(Parts& parts, Random random) {
  std::pair<Quality, Buffer<Label>> best{{.overload = INFINITY}, {}};
  for (int forcings = 0;; ++forcings) {
    for (int swaps = 0; swaps < most_swaps && !rebalance(parts) && swap_vertices(parts); ++swaps) {
    }
    if (std::ranges::min(parts.rooms()) >= 0) return;
    if (const Quality found = parts.quality(); found < best.first) best = {found, parts.labels};
    if (forcings == most_forcings) break;
    force_moves(parts, random.stream(forcings));
  }
  parts.labels = std::move(best.second);

  // That ruins their cut, so it takes the overloaded parts with as few others as it can.
  const std::vector<double> rooms = parts.rooms();
  Buffer<Label> order = iota<Label>(parts.count());
  std::ranges::stable_sort(order, std::greater(),
                           [&](Label part) { return std::pair(rooms[part] < 0, rooms[part]); });
  for (Index count = std::ranges::count_if(rooms, [](double room) { return room < 0; });
       count < parts.count();) {
    count = std::min<Index>(2 * count, parts.count());
    if (pack_greedily(parts, std::span(order).first(count))) return;
  }
}

}  // namespace rowflock::cut
