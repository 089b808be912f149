// What a host program and the operating system may rely on.

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>

#include "storage/file.hpp"
#include "support.hpp"

namespace rowflock::test {

BOOST_AUTO_TEST_SUITE(host_tests)

BOOST_AUTO_TEST_CASE(signal_handlers_and_mpi_stay_as_they_were) {
  const auto own = +[](int /*signal*/) {};
  const std::array signals{SIGUSR1, SIGTERM, SIGSEGV, SIGFPE, SIGPIPE};
  std::vector<sighandler_t> before;
  for (const int number : signals) before.push_back(std::signal(number, own));
  const Scratch scratch;
  {
    Checkpoints checkpoints(MPI_COMM_WORLD, {.file = scratch.path("c"), .every = 0});
    const auto result = bisect(MPI_COMM_WORLD, make_grid(MPI_COMM_WORLD, 200, 10).graph,
                               {.checkpoints = &checkpoints});
    BOOST_CHECK_EQUAL(result.cut_weight, 10);
  }
  for (std::size_t i = 0; i < signals.size(); ++i)
    BOOST_CHECK(std::signal(signals[i], before[i]) == own);
  int finalized = 0;
  MPI_Finalized(&finalized);
  BOOST_CHECK_EQUAL(finalized, 0);
}

BOOST_AUTO_TEST_CASE(a_write_beyond_what_linux_moves_in_one_call_is_whole) {
  if (!Comm(MPI_COMM_WORLD).is_root()) return;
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
