add_executable(lobpcg_peer EXCLUDE_FROM_ALL lobpcg_peer.cpp)
target_link_libraries(lobpcg_peer PRIVATE PkgConfig::SLEPC PkgConfig::PETSC MPI::MPI_CXX)
set_target_properties(lobpcg_peer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
