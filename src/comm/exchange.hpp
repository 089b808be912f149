#pragma once

#include <span>
#include <utility>
#include <vector>

#include "comm/comm.hpp"
#include "core/rows.hpp"
#include "rowflock/points.hpp"

namespace rowflock {

/// Moves rows between ranks. Each rank sends consecutive runs of its rows, one run a rank, and
/// receives the runs meant for it in rank order. Everything is collective.
class Exchange {
 public:
  Exchange(const Comm& comm, std::span<const Index> counts_by_rank)
      : comm_(&comm), sent_(counts_by_rank), received_(comm.transpose(counts_by_rank)) {
    for (int peer = 0; peer < comm.size(); ++peer) {
      if (sent_.of(peer).size() + received_.of(peer).size() > 0) peers_.push_back(peer);
    }
  }

  Index n_sent() const { return sent_.total(); }
  Index n_received() const { return received_.total(); }
  const Partition& sent() const { return sent_; }
  const Partition& received() const { return received_; }

  /// A row is `width` elements.
  template <class T>
  void send(const T* rows, T* arrivals, Index width = 1) const {
    move(rows, sent_, arrivals, received_, width);
  }

  /// The way back: one answer for each row received.
  template <class T>
  void reply(const T* answers, T* arrivals, Index width = 1) const {
    move(answers, received_, arrivals, sent_, width);
  }

 private:
  template <class T>
  void move(const T* from, const Partition& out, T* to, const Partition& in, Index width) const {
    std::vector<Message<const std::byte>> sends;
    std::vector<Message<std::byte>> receives;
    for (const int peer : peers_) {
      if (const Range run = out.of(peer); run.size() > 0) {
        sends.push_back({peer, as_bytes(std::span(from + run.begin * width, run.size() * width))});
      }
      if (const Range run = in.of(peer); run.size() > 0) {
        receives.push_back(
            {peer, as_writable_bytes(std::span(to + run.begin * width, run.size() * width))});
      }
    }
    comm_->transfer(sends, receives);
  }

  const Comm* comm_;
  Partition sent_;
  Partition received_;
  std::vector<int> peers_;
};

/// An Exchange for rows in any order: row i goes to rank `destination(i)`. Rows from one rank
/// arrive in the order they had.
class Shuffle {
 public:
  template <class Destination>
  Shuffle(const Comm& comm, Index n_rows, Destination destination)
      : place_(n_rows), exchange_(comm, lay_out(comm.size(), destination)) {}

  Index n_received() const { return exchange_.n_received(); }
  const Partition& received() const { return exchange_.received(); }
  /// Sends the rows once each is put at its place().
  const Exchange& exchange() const { return exchange_; }
  Index place(Index row) const { return place_[row]; }

  template <class T>
  Buffer<T> send(const T* rows, Index width = 1) const {
    Buffer<T> packed(place_.size() * width);
    for (Index i = 0; i < std::ssize(place_); ++i) {
      for (Index j = 0; j < width; ++j) packed[place_[i] * width + j] = rows[i * width + j];
    }
    Buffer<T> arrivals(n_received() * width);
    exchange_.send(packed.data(), arrivals.data(), width);
    return arrivals;
  }

  /// Returns the answers to this rank's rows, in the order of those rows.
  template <class T>
  Buffer<T> reply(const T* answers, Index width = 1) const {
    Buffer<T> packed(place_.size() * width);
    exchange_.reply(answers, packed.data(), width);
    Buffer<T> ordered(packed.size());
    for (Index i = 0; i < std::ssize(place_); ++i) {
      for (Index j = 0; j < width; ++j) ordered[i * width + j] = packed[place_[i] * width + j];
    }
    return ordered;
  }

 private:
  template <class Destination>
  std::vector<Index> lay_out(int ranks, Destination destination) {
    std::vector<Index> counts(ranks, 0);
    for (Index i = 0; i < std::ssize(place_); ++i) ++counts[place_[i] = destination(i)];
    std::vector<Index> next(ranks);
    std::exclusive_scan(counts.begin(), counts.end(), next.begin(), Index{0});
    for (Index& place : place_) place = next[place]++;
    return counts;
  }

  Buffer<Index> place_;
  Exchange exchange_;
};

/// Sends each item to rank `destination(item)`, and returns those sent here. Collective.
template <class T, class Destination>
Buffer<T> route(const Comm& comm, const Buffer<T>& items, Destination destination) {
  return Shuffle(comm, std::ssize(items), [&](Index i) { return destination(items[i]); })
      .send(items.data());
}

/// Looks up rows of `values`, which is laid out by `layout`, at global positions. Collective.
template <class T>
Buffer<T> fetch(const Comm& comm, const Partition& layout, const T* values,
                std::span<const Index> positions, Index width = 1) {
  const Shuffle requests(comm, std::ssize(positions),
                         [&](Index i) { return layout.owner(positions[i]); });
  const Index first = layout.of(comm.rank()).begin;
  Buffer<T> answers;
  answers.reserve(requests.n_received() * width);
  for (const Index position : requests.send(positions.data())) {
    for (Index j = 0; j < width; ++j) answers.push_back(values[(position - first) * width + j]);
  }
  return requests.reply(answers.data(), width);
}

/// An even layout for rows of which this rank has `count`, or their own if moving would not pay.
inline Partition evened(const Comm& comm, Index count) {
  Partition present = comm.partition(count);
  constexpr Index tolerated_percent = 105;
  const bool nearly_even =
      100 * comm.max(count) <= tolerated_percent * ceil_div(present.total(), comm.size());
  return nearly_even ? std::move(present) : Partition::even(present.total(), comm.size());
}

/// Moves rows of `width` elements, keeping their global order, so that they lie as `target`
/// says. Collective.
template <class T>
Buffer<T> repartition(const Comm& comm, Buffer<T> rows, Index width, const Partition& target) {
  const Index count = std::ssize(rows) / width;
  const Index first = comm.sum_before(count);
  std::vector<Index> counts(comm.size());
  for (int rank = 0; rank < comm.size(); ++rank) {
    counts[rank] = std::max<Index>(0, overlap(target.of(rank), {first, first + count}).size());
  }
  if (!comm.any(counts[comm.rank()] != count)) return rows;
  const Exchange exchange(comm, counts);
  Buffer<T> arrivals(exchange.n_received() * width);
  exchange.send(rows.data(), arrivals.data(), width);
  return arrivals;
}

/// The same in place, for one value or one matrix row each.
template <class T>
void move_rows(const Comm& comm, Buffer<T>& values, const Partition& target) {
  values = repartition(comm, std::move(values), 1, target);
}

template <class T>
void move_rows(const Comm& comm, Matrix<T>& matrix, const Partition& target) {
  if (matrix.cols == 0) return;
  matrix =
      Matrix<T>::of(repartition(comm, std::move(matrix.values), matrix.cols, target), matrix.cols);
}

/// The same for rows of different lengths, whose elements lie one after another in `values`.
/// `lengths` must already lie as the target says.
template <class T>
Buffer<T> repartition(const Comm& comm, Buffer<T> values, std::span<const Index> lengths) {
  const Index wanted = std::accumulate(lengths.begin(), lengths.end(), Index{0});
  return repartition(comm, std::move(values), 1, comm.partition(wanted));
}

inline SparsePoints repartition(const Comm& comm, SparsePoints rows, const Partition& target) {
  const Buffer<Index> lengths = repartition(comm, row_lengths(rows.offsets), 1, target);
  return {row_offsets(lengths), repartition(comm, std::move(rows.columns), lengths),
          repartition(comm, std::move(rows.values), lengths), rows.dim};
}

/// Every rank's rows in rank order. Collective; for bounded things only.
template <class T>
Matrix<T> concatenate_rows(const Comm& comm, const Matrix<T>& mine) {
  return Matrix<T>::of(comm.concatenate(mine.values), mine.cols);
}

inline SparsePoints concatenate_rows(const Comm& comm, const SparsePoints& mine) {
  return {row_offsets(comm.concatenate(row_lengths(mine.offsets))), comm.concatenate(mine.columns),
          comm.concatenate(mine.values), mine.dim};
}

inline Points concatenate_rows(const Comm& comm, PointsView mine) {
  const auto gather = [&]<class T>(const T* values) -> Points {
    Matrix<T> own(mine.rows, mine.dim);
    std::copy_n(values, own.values.size(), own.values.data());
    return concatenate_rows(comm, own);
  };
  return std::visit(gather, mine.data);
}

}  // namespace rowflock
