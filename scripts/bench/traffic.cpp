// Preloaded into an MPI program, counts its traffic through MPI's profiling interface, and prints
// the most that any rank had: collectives, their bytes, messages, and their bytes. A collective's
// bytes are those of its result, which is about what a rank must receive and pass on.

#include <mpi.h>

#include <array>
#include <numeric>
#include <print>

namespace {

std::array<double, 4> totals{};

int ranks_of(MPI_Comm comm) {
  int ranks = 0;
  PMPI_Comm_size(comm, &ranks);
  return ranks;
}

void count(std::size_t kind, MPI_Comm comm, double elements, MPI_Datatype type) {
  if (ranks_of(comm) == 1) return;
  int bytes = 0;
  PMPI_Type_size(type, &bytes);
  totals[2 * kind] += 1;
  totals[2 * kind + 1] += elements * bytes;
}

void collective(MPI_Comm comm, double elements = 0, MPI_Datatype type = MPI_BYTE) {
  count(0, comm, elements, type);
}

}  // namespace

int MPI_Allreduce(const void* from, void* to, int n, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  collective(comm, n, type);
  return PMPI_Allreduce(from, to, n, type, op, comm);
}

int MPI_Exscan(const void* from, void* to, int n, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  collective(comm, n, type);
  return PMPI_Exscan(from, to, n, type, op, comm);
}

int MPI_Bcast(void* values, int n, MPI_Datatype type, int root, MPI_Comm comm) {
  collective(comm, n, type);
  return PMPI_Bcast(values, n, type, root, comm);
}

int MPI_Allgather(const void* from, int n, MPI_Datatype type, void* to, int m, MPI_Datatype to_type,
                  MPI_Comm comm) {
  collective(comm, 1.0 * m * ranks_of(comm), to_type);
  return PMPI_Allgather(from, n, type, to, m, to_type, comm);
}

int MPI_Allgatherv(const void* from, int n, MPI_Datatype type, void* to, const int* counts,
                   const int* starts, MPI_Datatype to_type, MPI_Comm comm) {
  collective(comm, std::accumulate(counts, counts + ranks_of(comm), 0.0), to_type);
  return PMPI_Allgatherv(from, n, type, to, counts, starts, to_type, comm);
}

int MPI_Alltoall(const void* from, int n, MPI_Datatype type, void* to, int m, MPI_Datatype to_type,
                 MPI_Comm comm) {
  collective(comm, 1.0 * m * ranks_of(comm), to_type);
  return PMPI_Alltoall(from, n, type, to, m, to_type, comm);
}

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* copy) {
  collective(comm);
  return PMPI_Comm_dup(comm, copy);
}

int MPI_Isend(const void* from, int n, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request* request) {
  int rank = 0;
  PMPI_Comm_rank(comm, &rank);
  if (peer != rank) count(1, comm, n, type);
  return PMPI_Isend(from, n, type, peer, tag, comm, request);
}

int MPI_Finalize() {
  int rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  PMPI_Allreduce(MPI_IN_PLACE, totals.data(), totals.size(), MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  if (rank == 0)
    std::println("{:.0f} {:.0f} {:.0f} {:.0f}", totals[0], totals[1], totals[2], totals[3]);
  return PMPI_Finalize();
}
