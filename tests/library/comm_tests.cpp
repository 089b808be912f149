#include <cmath>
#include <set>

#include "comm/halo.hpp"
#include "comm/repartition.hpp"
#include "comm/sharers.hpp"
#include "comm/sort.hpp"
#include "comm/sums.hpp"
#include "support.hpp"

namespace rowflock::test {

BOOST_AUTO_TEST_SUITE(comm_tests)

BOOST_AUTO_TEST_CASE(one_ranks_failure_becomes_everyones) {
  const Comm comm(MPI_COMM_WORLD);
  const auto fail_last = [&] {
    if (comm.rank() + 1 == comm.size()) refuse("the last rank failed");
  };
  check_refused([&] { comm.agree(fail_last); }, {"the last rank failed"});
  const auto exhaust_first = [&] {
    if (comm.is_root()) throw std::bad_alloc();
  };
  BOOST_CHECK_THROW(comm.agree(exhaust_first), SystemError);
}

BOOST_AUTO_TEST_CASE(sums_are_exact_in_any_order) {
  std::vector<double> values;
  for (Index i = 0; i < 500; ++i) {
    const double value = Random(0).normal(i) * std::exp(3 * Random(1).normal(i));
    values.insert(values.begin() + Random(2).below(i, 2 * i + 1), value);
    values.push_back(-value);
  }
  values.push_back(0.25);
  const Range mine = share(std::ssize(values));
  BOOST_CHECK_EQUAL(
      sum_all(Comm(MPI_COMM_WORLD), std::span(values).subspan(mine.begin, mine.size())), 0.25);
}

BOOST_AUTO_TEST_CASE(keys_are_ordered_as_a_set_orders_them) {
  const Comm comm(MPI_COMM_WORLD);
  Buffer<Index> keys;
  for (Index i = share(3000).begin; i < share(3000).end; ++i)
    keys.push_back(Random(3).below(i, 2000) << 40);
  const Buffer<Index> all = gathered(keys);
  const std::set<Index> expected(all.begin(), all.end());
  const auto order = order_keys(comm, keys);
  const Buffer<Index> sorted = gathered(order.sorted);
  BOOST_CHECK(std::ranges::equal(sorted, expected));
  for (std::size_t i = 0; i < keys.size(); ++i)
    BOOST_CHECK_EQUAL(sorted[order.positions[i]], keys[i]);
}

BOOST_AUTO_TEST_CASE(ghosts_get_their_owners_values) {
  const Comm comm(MPI_COMM_WORLD);
  const Range mine = share(5000);
  Buffer<Index> references;
  for (Index i = 0; i < 4000 + 2000 * (comm.rank() % 2); ++i)
    references.push_back(Random(comm.rank()).below(i, 5000));
  Buffer<Local> local;
  const Halo halo(comm, comm.partition(mine.size()), references, local);
  Buffer<Index> own;
  for (Index i = mine.begin; i < mine.end; ++i) own.push_back(i * i);
  const Buffer<Index> values = halo.extended(own);
  for (std::size_t i = 0; i < local.size(); ++i) {
    BOOST_CHECK_EQUAL(values[local[i]], references[i] * references[i]);
  }
  BOOST_CHECK(gathered(repartition(comm, own, 1, Partition::even(5000, comm.size()))) ==
              gathered(own));
}

BOOST_AUTO_TEST_CASE(a_node_holds_a_large_matrix_once_until_a_rank_writes_to_it) {
  const Comm comm(MPI_COMM_WORLD);
  Index filled = 0;
  Matrix<double> matrix = shared_matrix(comm, 5000, 1000, [&](Index i, std::span<double> row) {
    std::ranges::fill(row, i);
    ++filled;
  });
  BOOST_CHECK_EQUAL(comm.node().sum(filled), matrix.rows);
  BOOST_CHECK_EQUAL(std::accumulate(matrix.values.begin(), matrix.values.end(), 0.0),
                    1000.0 * 5000 * 4999 / 2);
  BOOST_CHECK(shared_rows(comm, share(matrix)).values == matrix.values);
  matrix(1, comm.rank()) = 0;
  MPI_Barrier(MPI_COMM_WORLD);
  BOOST_CHECK_EQUAL(std::ranges::count(matrix.row(1), 0.0), 1);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace rowflock::test
