#include <sys/mman.h>
#include <unistd.h>

#include "storage/file.hpp"
#include "support.hpp"

namespace rowflock::test {

BOOST_AUTO_TEST_SUITE(large_file_tests)

BOOST_AUTO_TEST_CASE(a_write_beyond_what_linux_moves_in_one_call_is_whole) {
  constexpr Index size = 2'147'479'552 + 100;
  // Untouched pages read as zeros, and take no memory.
  void* const memory =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const std::span bytes(static_cast<std::byte*>(memory), size);
  bytes.back() = std::byte{'!'};
  const int descriptor = memfd_create("large", 0);
  const std::string path = fmt::format("/proc/self/fd/{}", descriptor);
  File::open_for_writing(path, true).write(0, bytes);
  BOOST_CHECK_EQUAL(File::open(path).read_text(size - 1, 9), "!");
  close(descriptor);
  munmap(memory, size);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace rowflock::test
