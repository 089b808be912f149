#pragma once

#include <functional>
#include <memory>
#include <span>

#include "rowflock/buffer.hpp"

namespace rowflock {

/// Bytes that are not in memory.
class Bytes {
 public:
  virtual ~Bytes() = default;

  virtual void read(Index offset, std::span<std::byte> into) const = 0;
  /// Throws InputError if they have changed.
  virtual void verify() const {}
};

/// Room for what does not fit in memory. It goes away with its last owner.
class Scratch : public Bytes {
 public:
  virtual void write(Index offset, std::span<const std::byte> bytes) = 0;
  virtual Index size() const = 0;

  void append(std::span<const std::byte> bytes) { write(size(), bytes); }
};

using MakeScratch = std::function<std::shared_ptr<Scratch>()>;

}  // namespace rowflock
