// A benchmark peer: SLEPc's preconditioned LOBPCG on a Laplacian in PETSc's binary format.
// Usage: lobpcg_peer FILE -eps_nev N -eps_tol T -st_pc_type gamg|jacobi

#include <slepceps.h>

int main(int argc, char** argv) {
  PetscCall(SlepcInitialize(&argc, &argv, nullptr, nullptr));
  PetscViewer file = nullptr;
  Mat laplacian = nullptr;
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, argv[1], FILE_MODE_READ, &file));
  PetscCall(MatCreate(PETSC_COMM_WORLD, &laplacian));
  PetscCall(MatLoad(laplacian, file));
  PetscCall(PetscViewerDestroy(&file));
  MPI_Barrier(PETSC_COMM_WORLD);
  const double start = MPI_Wtime();

  Vec constant = nullptr;
  EPS eps = nullptr;
  PetscCall(MatSetOption(laplacian, MAT_SYMMETRIC, PETSC_TRUE));
  PetscCall(MatCreateVecs(laplacian, &constant, nullptr));
  PetscCall(VecSet(constant, 1));
  PetscCall(EPSCreate(PETSC_COMM_WORLD, &eps));
  PetscCall(EPSSetOperators(eps, laplacian, nullptr));
  PetscCall(EPSSetProblemType(eps, EPS_HEP));
  PetscCall(EPSSetType(eps, EPSLOBPCG));
  PetscCall(EPSSetWhichEigenpairs(eps, EPS_SMALLEST_REAL));
  PetscCall(EPSSetDeflationSpace(eps, 1, &constant));
  PetscCall(EPSSetFromOptions(eps));
  PetscCall(EPSSolve(eps));
  const double seconds = MPI_Wtime() - start;

  PetscInt wanted = 0;
  PetscScalar last = 0;
  PetscLogDouble bytes = 0;
  PetscCall(EPSGetDimensions(eps, &wanted, nullptr, nullptr));
  PetscCall(EPSGetEigenvalue(eps, wanted - 1, &last, nullptr));
  PetscCall(PetscMemoryGetCurrentUsage(&bytes));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "{\"seconds\": %g, \"bytes\": %.0f, \"value\": %.10g}\n",
                        seconds, bytes, last));
  PetscCall(EPSDestroy(&eps));
  PetscCall(VecDestroy(&constant));
  PetscCall(MatDestroy(&laplacian));
  PetscCall(SlepcFinalize());
  return 0;
}
