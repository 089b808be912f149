#include "eigen/petsc_matrix.hpp"

#include <algorithm>
#include <type_traits>

#include "rowflock/spectral.hpp"

void rowflock::check_graph_size(MPI_Comm comm, Index vertices, Index entries) {
  int ranks = 0;
  MPI_Comm_size(comm, &ranks);
  narrow<PetscInt>(vertices, "for this build of PETSc, the vertex count");
  narrow<PetscInt>((vertices + entries) / ranks,
                   "for this build of PETSc, the number of entries on one rank");
}

namespace rowflock::eigen {

static_assert(std::is_same_v<PetscScalar, double>, "rowflock needs a real, double-precision PETSc");

PetscMatrix::PetscMatrix(const Problem& a) {
  const LocalGraph& graph = a.graph();
  const auto n = static_cast<PetscInt>(graph.total_rows());
  graph.comm().agree([&] {
    const Index entries = std::ssize(graph.targets) + graph.rows() + 1;
    check_graph_size(MPI_COMM_SELF, graph.total_rows(), entries - graph.total_rows());
    for (Block* block : {&own_, &other_}) {
      block->offsets.reserve(graph.rows() + 1);
      block->columns.reserve(entries);
      block->values.reserve(entries);
    }
    for (Local v = 0; v < graph.rows(); ++v) {
      const auto add = [&](Local column, double value) {
        const bool own = column < graph.rows();
        Block& block = own ? own_ : other_;
        block.columns.push_back(static_cast<PetscInt>(own ? column : graph.halo.global(column)));
        block.values.push_back(value * (a.scales[v] * a.scales[column]));
      };
      Index e = graph.offsets[v];
      for (; e < graph.offsets[v + 1] && graph.targets[e] < v; ++e)
        add(graph.targets[e], -graph.weights[e]);
      add(v, a.b.diagonal()[v]);
      for (; e < graph.offsets[v + 1]; ++e) add(graph.targets[e], -graph.weights[e]);
      for (Block* block : {&own_, &other_}) {
        block->offsets.push_back(static_cast<PetscInt>(block->columns.size()));
      }
    }
  });
  const auto rows = static_cast<PetscInt>(graph.rows());
  check(MatCreateMPIAIJWithSplitArrays(graph.comm().raw(), rows, rows, n, n, own_.offsets.data(),
                                       own_.columns.data(), own_.values.data(),
                                       other_.offsets.data(), other_.columns.data(),
                                       other_.values.data(), matrix_.out()));
  check(MatSetOption(matrix_, MAT_SYMMETRIC, PETSC_TRUE));
}

}  // namespace rowflock::eigen
