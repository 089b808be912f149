// Files that several ranks write, and folders that several jobs want.

#include <fstream>

#include "storage/lease.hpp"
#include "storage/shared_write.hpp"
#include "support.hpp"

namespace rowflock::test {

BOOST_AUTO_TEST_SUITE(storage_tests)

using namespace std::chrono_literals;

BOOST_AUTO_TEST_CASE(shares_of_any_sizes_arrive_in_order) {
  const Comm comm(MPI_COMM_WORLD);
  const Scratch scratch;
  constexpr Index block = write_block_bytes;
  constexpr std::array<Index, 7> sizes{0, 1, 999, block - 1, block, block + 1, 5 * block / 2};
  for (Index seed = 0; seed < 25; ++seed) {
    const Random random(seed);
    const std::string header(sizes.at(random.below(-1, 5)), 'h');
    std::string expected = header;
    std::string mine;
    for (int rank = 0; rank < comm.size(); ++rank) {
      std::string body(sizes.at(random.below(rank, sizes.size())), '\0');
      for (std::size_t i = 0; i < body.size(); ++i) body[i] = static_cast<char>(1 + rank + i % 101);
      expected += body;
      if (rank == comm.rank()) mine = body;
    }
    const std::string name = std::to_string(seed % 2);  // the other may still be being read
    write_in_rank_order(comm, scratch.path(name), header, as_bytes(std::span(mine)));
    BOOST_CHECK(scratch.read(name) == expected);
  }
}

BOOST_AUTO_TEST_CASE(of_many_that_want_a_dead_jobs_lease_one_gets_it) {
  const Comm comm(MPI_COMM_WORLD);
  const Scratch scratch;
  const std::string path = scratch.write("lease", "elsewhere 1 1 0\n");
  std::filesystem::last_write_time(path, std::filesystem::file_time_type::clock::now() - 1h);
  comm.sum(0);
  std::unique_ptr<Lease> lease = Lease::take(path);
  BOOST_CHECK_EQUAL(comm.sum(lease ? 1 : 0), 1);
  BOOST_CHECK(Lease::take(path) == nullptr);
  comm.sum(0);
  lease.reset();
  comm.sum(0);
  BOOST_CHECK(!std::filesystem::exists(path));
}

BOOST_AUTO_TEST_CASE(a_job_that_has_lost_its_folder_writes_nothing) {
  const Scratch scratch;
  RunFolder folder(MPI_COMM_WORLD, scratch.path("run"), false);
  if (Comm(MPI_COMM_WORLD).is_root()) {
    std::filesystem::remove(scratch.path("run/.rowflock-lock"));
    std::ofstream(scratch.path("run/.rowflock-lock")) << "elsewhere 1 1 0\n";
  }
  BOOST_CHECK_THROW(folder.finish(R"({"files": []})"), SystemError);
  BOOST_CHECK(!std::filesystem::exists(scratch.path("run/summary.json")));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace rowflock::test
