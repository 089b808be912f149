#pragma once

#include <mpi.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "core/check.hpp"
#include "core/partition.hpp"
#include "rowflock/progress.hpp"

namespace rowflock {

/// Bytes bound for, or expected from, one rank.
template <class Byte>
struct Message {
  int peer;
  std::span<Byte> bytes;
};

/// Typed collectives on a private duplicate of the caller's communicator, so that no message of
/// ours can match one of theirs. Everything from agree() on is collective.
class Comm {
 public:
  /// The most that one MPI call moves: counts are `int`.
  static constexpr Index max_transfer_bytes = Index{1} << 30;

  explicit Comm(MPI_Comm parent);
  Comm(const Comm&) = delete;
  Comm& operator=(const Comm&) = delete;
  ~Comm();

  int rank() const { return rank_; }
  int size() const { return size_; }
  bool is_root() const { return rank_ == 0; }
  MPI_Comm raw() const { return comm_; }

  /// Tells the caller's listener, if there is one.
  void report(const Progress& progress) const {
    if (listen_ != nullptr) (*listen_)(progress);
  }

  /// Runs local work that may fail. If it fails anywhere, every rank throws the error of the
  /// lowest rank that failed. The work must leave no rank waiting for a message.
  void agree(const std::function<void()>& work) const;

  /// The ranks that can share memory with this one. Only the first call is collective.
  const Comm& node() const;

  template <class T>
  T sum(T value) const {
    return reduced(value, MPI_SUM);
  }
  template <class T>
  T max(T value) const {
    return reduced(value, MPI_MAX);
  }
  template <class T>
  T min(T value) const {
    return reduced(value, MPI_MIN);
  }
  bool any(bool flag) const { return max(Index{flag ? 1 : 0}) != 0; }

  /// Replaces each element by its reduction over the ranks.
  template <class Container>
  void allreduce(Container& values, MPI_Op op = MPI_SUM) const {
    using T = Container::value_type;
    const Index count = std::ssize(values);
    // MPI reduces through a buffer of its own, which pieces keep small.
    constexpr Index chunk = (Index{2} << 20) / sizeof(T);
    for (Index done = 0; done < count; done += chunk) {
      MPI_Allreduce(MPI_IN_PLACE, values.data() + done,
                    static_cast<int>(std::min(chunk, count - done)), datatype<T>(), op, comm_);
    }
  }

  /// The sum over lower ranks.
  template <class T>
  T sum_before(T value) const {
    T before{};
    MPI_Exscan(&value, &before, 1, datatype<T>(), MPI_SUM, comm_);
    return is_root() ? T{} : before;
  }

  /// The same for each element, in place.
  void sum_before(std::span<Index> values) const;

  /// One value from each rank.
  template <class T>
  std::vector<T> allgather(const T& value) const {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<T> all(size_);
    MPI_Allgather(&value, sizeof(T), MPI_BYTE, all.data(), sizeof(T), MPI_BYTE, comm_);
    return all;
  }

  /// Every rank's elements in rank order. For bounded things only.
  template <class Container>
  Container concatenate(const Container& mine) const {
    const auto bytes = std::as_bytes(std::span(mine));
    const Partition layout = partition(std::ssize(bytes));
    Container all(layout.total() / sizeof(typename Container::value_type));
    concatenate_bytes(bytes, layout, all.data());
    return all;
  }

  /// The `count` items of all ranks with the highest `key`, descending, and in rank order in a tie.
  template <class T, class Key>
  std::vector<T> highest(std::vector<T> items, Index count, Key key) const {
    const auto trimmed = [&](std::vector<T> some) {
      std::ranges::stable_sort(some, std::greater(), key);
      some.resize(std::min(count, std::ssize(some)));
      return some;
    };
    return trimmed(concatenate(trimmed(std::move(items))));
  }

  template <class T>
  void broadcast(T& value, int root = 0) const {
    static_assert(std::is_trivially_copyable_v<T>);
    MPI_Bcast(&value, sizeof(T), MPI_BYTE, root, comm_);
  }
  void broadcast(std::string& text, int root = 0) const;

  /// The layout in which this rank holds `count` rows.
  Partition partition(Index count) const { return Partition(allgather(count)); }

  /// Element r of the result is element rank() of rank r's argument.
  std::vector<Index> transpose(std::span<const Index> per_rank) const;

  /// Completes the given sends and receives, of any size. Only the peers named take part.
  void transfer(std::span<const Message<const std::byte>> sends,
                std::span<const Message<std::byte>> receives) const;

  /// One small message to or from one peer, which may be empty. Neither allocates. receive()
  /// returns how much of its room was filled.
  void send(int peer, std::span<const char> bytes) const;
  Index receive(int peer, std::span<char> room) const;

 private:
  template <class T>
  static MPI_Datatype datatype() {
    if constexpr (std::is_same_v<T, double>) {
      return MPI_DOUBLE;
    } else if constexpr (std::is_same_v<T, float>) {
      return MPI_FLOAT;
    } else if constexpr (std::is_same_v<T, std::uint64_t>) {
      return MPI_UINT64_T;
    } else if constexpr (std::is_same_v<T, std::int32_t>) {
      return MPI_INT32_T;
    } else {
      static_assert(std::is_same_v<T, std::int64_t>);
      return MPI_INT64_T;
    }
  }

  template <class T>
  T reduced(T value, MPI_Op op) const {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, datatype<T>(), op, comm_);
    return value;
  }

  void concatenate_bytes(std::span<const std::byte> mine, const Partition& layout, void* all) const;

  MPI_Comm comm_ = MPI_COMM_NULL;
  const ProgressListener::Listen* listen_;
  int rank_ = 0;
  int size_ = 1;
  mutable std::unique_ptr<Comm> node_;
};

}  // namespace rowflock
