# All that the build needs, for users without root. See docs/building.md.
name: rowflock
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc>=16
  - gxx>=16
  - cmake>=4.4
  - make
  - pkg-config
  - openmpi
  - petsc=*=*real*
  - slepc=*=*real*
  - hdf5=*=mpi_openmpi*
  - libnetcdf=*=mpi_openmpi*
  - libparquet
  - openblas>=0.3.21
  - zlib
  - isa-l
  - libhwy
  - nanoflann
  - fast_float
  - cli11
  - fmt
  - nlohmann_json
  - libboost-devel
