#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>
#include <vector>

namespace rowflock {

/// A global row, vertex or element count.
using Index = std::int64_t;

/// A cluster number.
using Label = std::int32_t;

namespace detail {
/// A block of this size or more is a memory mapping of its own.
constexpr std::size_t huge_page = std::size_t{2} << 20;
void* allocate_bulk(std::size_t bytes);
void release_bulk(void* memory, std::size_t bytes) noexcept;
}  // namespace detail

/// Aligns to cache lines, asks for huge pages, and leaves new elements unset.
template <class T>
struct BulkAllocator {
  using value_type = T;

  BulkAllocator() = default;
  template <class U>
  explicit BulkAllocator(const BulkAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) {
    return static_cast<T*>(detail::allocate_bulk(count * sizeof(T)));
  }
  void deallocate(T* memory, std::size_t count) noexcept {
    detail::release_bulk(memory, count * sizeof(T));
  }
  template <class U>
  void construct(U* place) {
    ::new (static_cast<void*>(place)) U;
  }
  bool operator==(const BulkAllocator&) const = default;
};

/// A std::vector for bulk numbers. `Buffer<T>(n)` and `resize(n)` do not zero them.
template <class T>
using Buffer = std::vector<T, BulkAllocator<T>>;

}  // namespace rowflock
