add_executable(lobpcg_peer EXCLUDE_FROM_ALL lobpcg_peer.cpp)
target_link_libraries(lobpcg_peer PRIVATE PkgConfig::SLEPC PkgConfig::PETSC MPI::MPI_CXX)
set_target_properties(lobpcg_peer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_library(traffic MODULE EXCLUDE_FROM_ALL traffic.cpp)
target_link_libraries(traffic PRIVATE MPI::MPI_CXX)
set_target_properties(traffic PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_executable(library_caller EXCLUDE_FROM_ALL library_caller.cpp)
target_link_libraries(library_caller PRIVATE rowflock::rowflock)
set_target_properties(library_caller PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
