// Preloaded, this fails one allocation of a page or more: the FAIL_ALLOCATION-th after MPI_Init, on
// the rank FAIL_RANK or else on every rank.

#include <mpi.h>

#include <cstddef>
#include <cstdlib>
#include <new>
#include <string_view>

namespace {

long first_failure() {
  const char* const wanted = std::getenv("FAIL_RANK");
  const char* const rank = std::getenv("OMPI_COMM_WORLD_RANK");
  const char* const count = std::getenv("FAIL_ALLOCATION");
  if (count == nullptr || rank == nullptr) return 0;
  return wanted == nullptr || std::string_view(wanted) == rank ? std::strtol(count, nullptr, 10)
                                                               : 0;
}

}  // namespace

// NOLINTBEGIN(misc-new-delete-overloads): the usual operator delete frees these too.
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  static long left = first_failure();
  void* memory = nullptr;
  int started = 0;
  MPI_Initialized(&started);
  if ((bytes >= 4096 && started != 0 && --left == 0) ||
      posix_memalign(&memory, static_cast<std::size_t>(alignment), bytes) != 0)
    throw std::bad_alloc();
  return memory;
}

void* operator new(std::size_t bytes) {
  return operator new(bytes, std::align_val_t{alignof(std::max_align_t)});
}
// NOLINTEND(misc-new-delete-overloads)
