# Finds the libraries, and lists in ROWFLOCK_MISSING the Debian package of each that is absent.
# scripts/setup reads that list, so that it installs nothing that is already there.

set(ROWFLOCK_MISSING "")
macro(rowflock_need found)
  if(NOT ${found})
    list(APPEND ROWFLOCK_MISSING ${ARGN})
  endif()
endmacro()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
rowflock_need(MPI_CXX_FOUND libopenmpi-dev openmpi-bin)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
# Modules and source builds announce themselves through these variables.
foreach(home "$ENV{PETSC_DIR}" "$ENV{SLEPC_DIR}")
  if(home)
    list(APPEND CMAKE_PREFIX_PATH "${home}/$ENV{PETSC_ARCH}" "${home}")
  endif()
endforeach()
pkg_search_module(PETSC QUIET IMPORTED_TARGET PETSc>=3.18 petsc>=3.18)
# Debian's PETSc would otherwise bring the reference BLAS, which is many times slower.
rowflock_need(PETSC_FOUND libpetsc-real-dev libopenblas-dev)
pkg_search_module(SLEPC QUIET IMPORTED_TARGET SLEPc>=3.18 slepc>=3.18)
rowflock_need(SLEPC_FOUND libslepc-real-dev)
pkg_search_module(HWY QUIET IMPORTED_TARGET libhwy>=1.0.3)
rowflock_need(HWY_FOUND libhwy-dev)

# Ranks read and write their own parts, so a serial HDF5 serves as well as a parallel one. It must
# be the one that PETSc was linked with, if any.
pkg_search_module(HDF5 QUIET IMPORTED_TARGET hdf5-openmpi>=1.10.7 hdf5>=1.10.7)
if(NOT HDF5_FOUND)
  # Some builds have no .pc file.
  find_library(HDF5_LIBRARY hdf5)
  find_path(HDF5_INCLUDE_DIR hdf5.h)
  if(HDF5_LIBRARY AND HDF5_INCLUDE_DIR)
    set(HDF5_FOUND TRUE)
    add_library(PkgConfig::HDF5 INTERFACE IMPORTED)
    target_link_libraries(PkgConfig::HDF5 INTERFACE ${HDF5_LIBRARY})
    target_include_directories(PkgConfig::HDF5 INTERFACE ${HDF5_INCLUDE_DIR})
  endif()
endif()
rowflock_need(HDF5_FOUND libhdf5-openmpi-dev)
# Debian keeps the build for its parallel HDF5 apart, and its .pc file misses the header.
find_library(NETCDF_LIBRARY NAMES netcdf_mpi netcdf)
find_path(NETCDF_INCLUDE_DIR netcdf.h HINTS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/netcdf/mpi/include)
rowflock_need(NETCDF_INCLUDE_DIR libnetcdf-mpi-dev)
include(${CMAKE_CURRENT_LIST_DIR}/parquet.cmake)
find_package(ZLIB QUIET)
rowflock_need(ZLIB_FOUND zlib1g-dev)
find_package(LAPACK QUIET)
rowflock_need(LAPACK_FOUND libopenblas-dev)
find_package(fmt 9 QUIET)
rowflock_need(fmt_FOUND libfmt-dev)
find_path(NANOFLANN_INCLUDE_DIR nanoflann.hpp)
rowflock_need(NANOFLANN_INCLUDE_DIR libnanoflann-dev)
find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h)
rowflock_need(FAST_FLOAT_INCLUDE_DIR libfast-float-dev)
find_package(CLI11 2 QUIET)
rowflock_need(CLI11_FOUND libcli11-dev)
find_package(nlohmann_json 3.9 QUIET)
rowflock_need(nlohmann_json_FOUND nlohmann-json3-dev)

set(ROWFLOCK_PRIVATE_LIBRARIES PkgConfig::SLEPC PkgConfig::PETSC PkgConfig::HWY PkgConfig::HDF5
    ${NETCDF_LIBRARY} rowflock::parquet ZLIB::ZLIB LAPACK::LAPACK fmt::fmt nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})

set(ROWFLOCK_MISSING_WITH_TESTS ${ROWFLOCK_MISSING})
find_package(Boost 1.74 QUIET CONFIG COMPONENTS unit_test_framework)
if(NOT TARGET Boost::unit_test_framework)
  list(APPEND ROWFLOCK_MISSING_WITH_TESTS libboost-test-dev)
endif()
list(JOIN ROWFLOCK_MISSING_WITH_TESTS " " packages)
file(WRITE "${PROJECT_BINARY_DIR}/missing-packages.txt" "${packages}\n")
if(ROWFLOCK_MISSING)
  list(JOIN ROWFLOCK_MISSING " " missing)
  message(FATAL_ERROR "Libraries are missing. On Debian, scripts/setup installs them: ${missing}")
endif()
