# Shared memory alone starts faster, and tests must run as root and on any number of cores.
set(launch_environment
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=^openib,ofi,uct,tcp
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_odls_base_sigkill_timeout=0 OPENBLAS_NUM_THREADS=1)

function(rowflock_test_program name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE
    rowflock::rowflock Boost::unit_test_framework fmt::fmt nlohmann_json::nlohmann_json)
  # The library does the heavy work; this halves the time that the tests take to compile.
  target_compile_options(${name} PRIVATE -O1)
endfunction()

file(GLOB library_tests CONFIGURE_DEPENDS library/*.cpp)
rowflock_test_program(library_tests ${library_tests})
rowflock_compile_by_folder(library_tests)
target_compile_definitions(library_tests PRIVATE ROWFLOCK_STORED="${CMAKE_CURRENT_SOURCE_DIR}/stored")
target_precompile_headers(library_tests PRIVATE ${ROWFLOCK_COMMON_HEADERS} <boost/test/unit_test.hpp>)
set_source_files_properties(library/main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(library_tests PRIVATE LAPACK::LAPACK ZLIB::ZLIB)

# rowflock_suite(SUITE RANKS...)
function(rowflock_suite suite)
  foreach(ranks ${ARGN})
    add_test(NAME ${suite}.${ranks} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
             $<TARGET_FILE:library_tests> --run_test=${suite})
    set_tests_properties(${suite}.${ranks} PROPERTIES
      TIMEOUT 300 PROCESSORS ${ranks} ENVIRONMENT "${launch_environment}"
      SKIP_REGULAR_EXPRESSION "ROWFLOCK_TEST_DATA is not set")
  endforeach()
endfunction()

rowflock_suite(kernel_tests 1)
rowflock_suite(comm_tests 1 2 3 4)
rowflock_suite(kmeans_tests 1 2 3 4 7)
rowflock_suite(kmeans_cases 1 2 3 8)
rowflock_suite(kmeans_features 1 2 3 4)
rowflock_suite(many_centers_tests 1 2 3 4 7)
rowflock_suite(projection_tests 1 2 3 4)
rowflock_suite(source_tests 1 2 3 4)
rowflock_suite(graph_tests 1 2 3 4)
rowflock_suite(spectral_tests 1 2 3 4 7)
rowflock_suite(untidy_tests 1 2 3 4)
rowflock_suite(fiedler_tests 1 2 3 4)
rowflock_suite(cut_tests 1 2 3 4)
rowflock_suite(partition_tests 1 2 3 4)
rowflock_suite(io_tests 1 2 3 4)
rowflock_suite(table_tests 1 2 3 4)
rowflock_suite(edge_tests 1 2 3 4)
rowflock_suite(label_tests 1 2 3 4)
rowflock_suite(storage_tests 1 2 3 4)
rowflock_suite(large_file_tests 1)
rowflock_suite(checkpoint_tests 1 2 3 4)
rowflock_suite(migration_tests 1 3)
rowflock_suite(hierarchy_tests 1 2 3 4)
rowflock_suite(input_tests 1 2 3 4 7)
rowflock_suite(public_data_tests 1 2 3)

rowflock_test_program(program_tests program_tests.cpp)
add_dependencies(program_tests rowflock_program)
target_compile_definitions(program_tests PRIVATE
  ROWFLOCK_PROGRAM="$<TARGET_FILE:rowflock_program>"
  ROWFLOCK_LAUNCHER="${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG}")
add_test(NAME program_tests COMMAND program_tests)
set_tests_properties(program_tests PROPERTIES TIMEOUT 600 ENVIRONMENT "${launch_environment}")

add_test(NAME layers COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR}/src
         -P ${PROJECT_SOURCE_DIR}/scripts/cmake/check_layers.cmake)

# tests/system builds the example against the installed package. This is for the compiler's checks.
add_executable(two_teams ${PROJECT_SOURCE_DIR}/docs/example/two_teams.cpp)
target_link_libraries(two_teams PRIVATE rowflock::rowflock)

add_library(failing_new MODULE system/failing_new.cpp)
target_link_libraries(failing_new PRIVATE MPI::MPI_CXX)

add_subdirectory(fuzz)
