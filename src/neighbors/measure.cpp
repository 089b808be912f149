#include "neighbors/measure.hpp"

#include <ranges>

#include "comm/halo.hpp"
#include "core/index_map.hpp"

namespace rowflock::neighbors {
namespace {

/// So many values of other ranks' points are fetched at a time, and stay in cache.
constexpr Index fetched_values = Index{1} << 18;

/// Where each listed point lies, counted over all ranks.
Buffer<Index> positions_of(const Comm& comm, std::span<const Index> names,
                           const Matrix<Neighbor>& lists) {
  const Partition directory = Partition::even(comm.sum(lists.rows), comm.size());
  const Shuffle to_directory(comm, lists.rows, [&](Index i) { return directory.owner(names[i]); });
  const Buffer<Index> own = iota<Index>(lists.rows, comm.sum_before(lists.rows));
  Buffer<Index> positions = rows_of(lists).values;
  Buffer<Local> listed;
  const Halo halo(comm, directory, positions, listed);
  Buffer<Index> known(halo.n_local());
  const Buffer<Index> keys = to_directory.send(names.data());
  for (const auto [name, position] : std::views::zip(keys, to_directory.send(own.data())))
    known[name - halo.mine().begin] = position;
  halo.update(known.data());
  std::ranges::transform(listed, positions.begin(), [&](Local i) { return known[i]; });
  return positions;
}

/// Some entries of the lists, each with a point among others.
struct Pairs {
  std::vector<Index> entries{};
  std::vector<kernels::Match> matches{};

  void add(Index entry, Index other, Index row) {
    entries.push_back(entry);
    matches.push_back({static_cast<Local>(other), static_cast<Local>(row)});
  }

  void measure(PointsView others, PointsView points, Matrix<Neighbor>& lists) const {
    std::vector<double> squares(matches.size());
    kernels::active().distances(others, points, matches, squares.data());
    for (const auto [entry, square] : std::views::zip(entries, squares))
      lists.values[entry].square = square;
  }
};

}  // namespace

void measure_exactly(const Comm& comm, NamedPoints named, Matrix<Neighbor>& lists) {
  const PointsView points = named.points;
  const Partition layout = comm.partition(lists.rows);
  const Range mine = layout.of(comm.rank());
  const Buffer<Index> positions = positions_of(comm, named.rows, lists);
  const Index most = ceil_div(fetched_values, points.dim + pair_overhead);
  for (Index next = 0; comm.any(next < std::ssize(positions));) {
    Pairs here;
    Pairs elsewhere;
    IndexMap wanted;
    for (const Index end = std::min(next + fetched_values, std::ssize(positions));
         next < end && std::ssize(wanted.keys()) < most; ++next) {
      mine.contains(positions[next])
          ? here.add(next, positions[next] - mine.begin, next / lists.cols)
          : elsewhere.add(next, wanted.number(positions[next]), next / lists.cols);
    }
    here.measure(points, points, lists);
    std::visit(
        [&](const auto* values) {
          const auto others = fetch(comm, layout, values, wanted.keys(), points.dim);
          elsewhere.measure({others.data(), std::ssize(wanted.keys()), points.dim}, points, lists);
        },
        points.data);
  }
}

}  // namespace rowflock::neighbors
