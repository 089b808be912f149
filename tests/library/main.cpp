#define BOOST_TEST_MODULE rowflock
#define BOOST_TEST_NO_MAIN
#include <mpi.h>

#include <boost/test/unit_test.hpp>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int status = boost::unit_test::unit_test_main(init_unit_test, argc, argv);
  MPI_Finalize();
  return status;
}
