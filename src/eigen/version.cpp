#include "rowflock/version.hpp"

#include <hwy/highway.h>
#include <slepcversion.h>

#include "eigen/petsc.hpp"

namespace rowflock {

std::string_view version() {
  return ROWFLOCK_VERSION;
}

std::vector<std::string> library_versions() {
  std::string mpi(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
  int length = 0;
  MPI_Get_library_version(mpi.data(), &length);
  mpi.resize(mpi.find_first_of(std::string_view(",\n\0", 3)));
  return {mpi,
          fmt::format("PETSc {}.{}.{} ({}-bit indices)", PETSC_VERSION_MAJOR, PETSC_VERSION_MINOR,
                      PETSC_VERSION_SUBMINOR, 8 * sizeof(PetscInt)),
          fmt::format("SLEPc {}.{}.{}", SLEPC_VERSION_MAJOR, SLEPC_VERSION_MINOR,
                      SLEPC_VERSION_SUBMINOR),
          fmt::format("Highway {}.{}.{}", HWY_MAJOR, HWY_MINOR, HWY_PATCH)};
}

}  // namespace rowflock
