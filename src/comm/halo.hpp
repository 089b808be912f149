#pragma once

#include <cstring>
#include <optional>

#include "comm/exchange.hpp"
#include "core/with_width.hpp"

namespace rowflock {

/// Copies of other ranks' rows ("ghosts"), numbered locally after this rank's own.
class Halo {
 public:
  /// `references` are global rows in any order, this rank's own among them; `local` receives the
  /// local number of each. Collective.
  Halo(const Comm& comm, Partition layout, std::span<const Index> references, Buffer<Local>& local);

  const Comm& comm() const { return *comm_; }
  const Partition& layout() const { return layout_; }
  Range mine() const { return mine_; }
  Index n_own() const { return mine_.size(); }
  /// Own rows and ghosts.
  Index n_local() const { return n_own() + std::ssize(ghosts_); }
  Index global(Index row) const {
    return row < n_own() ? mine_.begin + row : ghosts_[row - n_own()];
  }

  /// Fills in the ghosts among n_local() rows of `width` values. Collective.
  template <class T>
  void update(T* rows, Index width = 1) const {
    outgoing_.resize(wanted_.size() * width * sizeof(T));
    T* const packed = reinterpret_cast<T*>(outgoing_.data());
    with_width(width, [&](auto w) {
      for (Index i = 0; i < std::ssize(wanted_); ++i)
        std::memcpy(packed + i * w, rows + wanted_[i] * w, w * sizeof(T));
    });
    requests_->reply(packed, rows + n_own() * width, width);
  }

  /// The way back: adds each ghost's row to its owner's. Collective.
  void accumulate(double* rows, Index width = 1) const;

  /// `own` followed by the ghosts' values. Collective.
  template <class T>
  Buffer<T> extended(const Buffer<T>& own) const {
    Buffer<T> all(n_local());
    std::copy_n(own.begin(), n_own(), all.begin());
    update(all.data());
    // This is no inner loop, so the room for it need not be kept.
    outgoing_ = Buffer<std::byte>();
    return all;
  }

 private:
  const Comm* comm_;
  Partition layout_;
  Range mine_;
  /// Ascending.
  Buffer<Index> ghosts_;
  std::optional<Exchange> requests_;
  /// The own rows that other ranks hold as ghosts, in the order that they are sent.
  Buffer<Local> wanted_;
  mutable Buffer<std::byte> outgoing_;
};

/// Like fetch() from rows that lie as the halo's do, but asks for each different position once.
template <class T>
Buffer<T> look_up(const Halo& halo, const Buffer<T>& values, const Buffer<Index>& positions) {
  Buffer<Local> local;
  const Buffer<T> known = Halo(halo.comm(), halo.layout(), positions, local).extended(values);
  Buffer<T> found(local.size());
  for (std::size_t i = 0; i < local.size(); ++i) found[i] = known[local[i]];
  return found;
}

}  // namespace rowflock
