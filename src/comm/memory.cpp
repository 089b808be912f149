#include "comm/memory.hpp"

#include <unistd.h>

#include <cmath>

namespace rowflock {

void check_fits_memory(const Comm& comm, double bytes, std::string_view what) {
  MPI_Comm node = MPI_COMM_NULL;
  int ranks_on_node = 1;
  MPI_Comm_split_type(comm.raw(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_size(node, &ranks_on_node);
  MPI_Comm_free(&node);
  const double node_bytes =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  comm.agree([&] {
    if (bytes / comm.size() * ranks_on_node <= node_bytes) return;
    refuse(
        "{} needs {:.3g} GB of memory, which takes at least {:.0f} nodes of this one's {:.3g} GB",
        what, bytes / 1e9, std::ceil(bytes / node_bytes), node_bytes / 1e9);
  });
}

}  // namespace rowflock
