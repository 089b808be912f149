#include "neighbors/regions.hpp"

#include "comm/exchange.hpp"
#include "core/counting_sort.hpp"
#include "core/rows.hpp"

namespace rowflock::neighbors {
namespace {

template <class T>
Matrix<T> send_rows(const Exchange& exchange, const T* values, Index cols,
                    std::span<const Local> listed) {
  Matrix<T> arrivals(exchange.n_received(), cols);
  exchange.send(take_rows(values, cols, listed).values.data(), arrivals.values.data(), cols);
  return arrivals;
}

/// `listed` is in order of destination.
Cargo ship(const Exchange& exchange, NamedPoints from, const Matrix<Label>& tags,
           std::span<const Local> listed) {
  const auto send_points = [&](const auto* values) -> Points {
    return send_rows(exchange, values, from.points.dim, listed);
  };
  return {std::visit(send_points, from.points.data),
          send_rows(exchange, from.rows.data(), 1, listed).values,
          send_rows(exchange, tags.values.data(), tags.cols, listed)};
}

void ask_other_ranks(const Comm& comm, const Cargo& residents, Region& region,
                     Matrix<Neighbor>& nearest) {
  constexpr Index batch_values = Index{8} << 20;
  const Index batches = ceil_div(
      comm.max(nearest.rows) * (PointsView(residents.points).dim + 4 * nearest.cols), batch_values);
  std::vector<int> ranks;
  for (Index batch = 0; batch < batches; ++batch) {
    comm.report({"asking other ranks", ratio(batch, batches)});
    std::vector<std::vector<Local>> by_rank(comm.size());
    const Range askers = even_share(nearest.rows, batch, batches);
    for (Index i = askers.begin; i < askers.end; ++i) {
      ranks.clear();
      region.other_ranks(i, nearest.row(i).back().square, ranks);
      for (const int rank : ranks) by_rank[rank].push_back(static_cast<Local>(i));
    }
    std::vector<Local> listed;
    std::vector<Index> counts;
    for (const std::vector<Local>& list : by_rank) {
      listed.insert(listed.end(), list.begin(), list.end());
      counts.push_back(std::ssize(list));
    }
    std::vector<Neighbor> to_beat(listed.size());
    for (std::size_t i = 0; i < listed.size(); ++i) to_beat[i] = nearest.row(listed[i]).back();

    // An answer starts as copies of the neighbour to beat, which the asker then ignores.
    const Exchange exchange(comm, counts);
    std::vector<Neighbor> limits(exchange.n_received());
    exchange.send(to_beat.data(), limits.data());
    Matrix<Neighbor> answers(exchange.n_received(), nearest.cols);
    for (Index i = 0; i < answers.rows; ++i) std::ranges::fill(answers.row(i), limits[i]);
    region.search(ship(exchange, residents.named(), residents.tags, listed), answers);

    Matrix<Neighbor> replies(exchange.n_sent(), nearest.cols);
    exchange.reply(answers.values.data(), replies.values.data(), nearest.cols);
    for (Index i = 0; i < replies.rows; ++i) {
      for (const Neighbor& neighbor : replies.row(i)) {
        if (neighbor < to_beat[i]) offer(nearest.row(listed[i]), neighbor);
      }
    }
  }
}

}  // namespace

Matrix<Neighbor> search_regions(
    const Comm& comm, NamedPoints points, const Matrix<Label>& tags, const Homes& homes,
    Index count, const std::function<std::unique_ptr<Region>(const Cargo&)>& settle) {
  const Index n = points.points.rows;
  Buffer<Local> by_cell(n);
  const Buffer<Index> starts = counting_sort(
      n, homes.layout.total(), [&](Index i) { return homes.cells[i]; },
      [&](Index i, Index position) { by_cell[position] = static_cast<Local>(i); });
  std::vector<Index> counts(comm.size());
  for (int rank = 0; rank < comm.size(); ++rank) {
    counts[rank] = starts[homes.layout.of(rank).end] - starts[homes.layout.of(rank).begin];
  }
  const Exchange exchange(comm, counts);

  Matrix<Neighbor> found(exchange.n_received(), count, Neighbor{});
  {
    const Cargo residents = ship(exchange, points, tags, by_cell);
    std::unique_ptr<Region> region;
    comm.report({"finding neighbours"});
    comm.agree([&] {
      region = settle(residents);
      region->search(residents, found);
    });
    ask_other_ranks(comm, residents, *region, found);
  }
  Matrix<Neighbor> replies(n, count);
  exchange.reply(found.values.data(), replies.values.data(), count);
  found.values.resize(n * count);
  found.rows = n;
  for (Index i = 0; i < n; ++i) std::ranges::copy(replies.row(i), &found(by_cell[i], 0));
  return found;
}

}  // namespace rowflock::neighbors
