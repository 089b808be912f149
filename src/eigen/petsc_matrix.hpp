#pragma once

#include "eigen/petsc.hpp"
#include "eigen/problem.hpp"

namespace rowflock::eigen {

/// A as a distributed PETSc AIJ matrix, on arrays that are built in place.
class PetscMatrix {
 public:
  /// Collective. Throws InputError if the graph outgrows PETSc's index type.
  explicit PetscMatrix(const Problem& a);

  Mat get() const { return matrix_; }

 private:
  struct Block {
    Buffer<PetscInt> offsets{0};
    Buffer<PetscInt> columns;
    Buffer<PetscScalar> values;
  };

  /// Columns of this rank's own vertices, in local numbers, and the others, in global numbers.
  Block own_;
  Block other_;
  OwnedMat matrix_;
};

}  // namespace rowflock::eigen
