#include "rowflock/buffer.hpp"

#include <sys/mman.h>

namespace rowflock::detail {
namespace {

constexpr std::align_val_t cache_line{64};

std::size_t whole_huge_pages(std::size_t bytes) {
  return (bytes + huge_page - 1) / huge_page * huge_page;
}

}  // namespace

// Large blocks bypass malloc, which would keep freed ones resident. First touch of small pages
// costs more than a pass over the data, hence the huge ones.
void* allocate_bulk(std::size_t bytes) {
  if (bytes < huge_page) return ::operator new(bytes, cache_line);
  const std::size_t size = whole_huge_pages(bytes);
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  madvise(memory, bytes / huge_page * huge_page, MADV_HUGEPAGE);
  return memory;
}

void release_bulk(void* memory, std::size_t bytes) noexcept {
  if (bytes < huge_page) {
    ::operator delete(memory, cache_line);
  } else {
    munmap(memory, whole_huge_pages(bytes));
  }
}

}  // namespace rowflock::detail
