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

  /// A row is `width` elements.
  template <class T>
  void send(const T* rows, T* arrivals, Index width = 1) const {
    move(rows, sent_, arrivals, received_, width);
  }
  template <class T>
  Buffer<T> deliver(const T* rows, Index width = 1) const {
    Buffer<T> arrivals(n_received() * width);
    send(rows, arrivals.data(), width);
    return arrivals;
  }

  /// The way back: one answer for each row received.
  template <class T>
  void reply(const T* answers, T* arrivals, Index width = 1) const {
    move(answers, received_, arrivals, sent_, width);
  }

  /// Like send() for the rows that are `listed`, but without a copy of them all.
  template <class T>
  void send_listed(const T* rows, std::span<const Local> listed, T* arrivals,
                   Index width = 1) const {
    for_each_slice<T>(width, [&](const Slice& slice, T* packed) {
      slice.for_each_row([&](Index row, Index place) {
        std::copy_n(rows + listed[row] * width, width, packed + place * width);
      });
      move(packed, slice.packed, arrivals, slice.received, width);
    });
  }

  /// The way back from that.
  template <class T>
  void reply_listed(const T* answers, T* rows, std::span<const Local> listed,
                    Index width = 1) const {
    for_each_slice<T>(width, [&](const Slice& slice, T* packed) {
      move(answers, slice.received, packed, slice.packed, width);
      slice.for_each_row([&](Index row, Index place) {
        std::copy_n(packed + place * width, width, rows + listed[row] * width);
      });
    });
  }

 private:
  /// The same part of each rank's run.
  struct Runs {
    const Partition& whole;
    Index part;
    Index parts;

    Range of(int peer) const {
      const Range run = whole.of(peer);
      const Range share = even_share(run.size(), part, parts);
      return {run.begin + share.begin, run.begin + share.end};
    }
  };

  struct Slice {
    std::span<const int> peers;
    Runs sent;
    Runs received;
    /// Where the rows that are sent lie in a buffer of their own.
    Partition packed;

    template <class Visit>
    void for_each_row(Visit visit) const {
      for (const int peer : peers) {
        const Range run = sent.of(peer);
        for (Index i = 0; i < run.size(); ++i) visit(run.begin + i, packed.of(peer).begin + i);
      }
    }
  };

  template <class T, class Visit>
  void for_each_slice(Index width, Visit visit) const {
    constexpr Index slice_bytes = Index{1} << 20;
    constexpr Index most_slices = 64;
    const Index parts = std::clamp<Index>(
        comm_->max(n_sent()) * width * Index{sizeof(T)} / slice_bytes, 1, most_slices);
    Buffer<T> packed((n_sent() / parts + std::ssize(peers_)) * width);
    std::vector<Index> counts(comm_->size(), 0);
    for (Index part = 0; part < parts; ++part) {
      const Runs sent{sent_, part, parts};
      for (const int peer : peers_) counts[peer] = sent.of(peer).size();
      visit(Slice{peers_, sent, {received_, part, parts}, Partition(counts)}, packed.data());
    }
  }

  template <class T, class Out, class In>
  void move(const T* from, const Out& out, T* to, const In& in, Index width) const {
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
  /// Sends the rows once each is put at its place().
  const Exchange& exchange() const { return exchange_; }
  Index place(Index row) const { return place_[row]; }

  template <class T>
  Buffer<T> send(const T* rows, Index width = 1) const {
    Buffer<T> packed(place_.size() * width);
    for (Index i = 0; i < std::ssize(place_); ++i) {
      for (Index j = 0; j < width; ++j) packed[place_[i] * width + j] = rows[i * width + j];
    }
    return exchange_.deliver(packed.data(), width);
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
  Buffer<T> answers(requests.n_received() * width);
  T* next = answers.data();
  for (const Index position : requests.send(positions.data()))
    next = std::copy_n(values + (position - first) * width, width, next);
  return requests.reply(answers.data(), width);
}

}  // namespace rowflock
