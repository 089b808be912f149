file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS *.cpp)
file(GLOB program_sources CONFIGURE_DEPENDS cli/*.cpp)
list(REMOVE_ITEM library_sources ${program_sources})
# pip builds those; see python/CMakeLists.txt.
list(FILTER library_sources EXCLUDE REGEX "/python/[^/]*$")

# The sources of a folder share most of their templates, so compiling them as one halves the time.
function(rowflock_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  if(NOT DEFINED CMAKE_UNITY_BUILD)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON)
  endif()
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

add_library(rowflock ${library_sources})
rowflock_compile_by_folder(rowflock)
# These stay apart, so that the Python module can link the rest of their folders, or them, without Arrow.
set_source_files_properties(calls/run_folders.cpp calls/serve.cpp io/editing.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_library(rowflock::rowflock ALIAS rowflock)
target_compile_features(rowflock PUBLIC cxx_std_20)
target_include_directories(rowflock
  PUBLIC ${PROJECT_SOURCE_DIR}/include
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(rowflock PUBLIC MPI::MPI_CXX PRIVATE ${ROWFLOCK_PRIVATE_LIBRARIES})
target_include_directories(rowflock SYSTEM PRIVATE ${NANOFLANN_INCLUDE_DIR} ${FAST_FLOAT_INCLUDE_DIR}
  ${NETCDF_INCLUDE_DIR})
target_compile_definitions(rowflock PRIVATE ROWFLOCK_VERSION="${PROJECT_VERSION}")
set_target_properties(rowflock PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(rowflock PRIVATE -fno-semantic-interposition)
# Every file parses these. Those that include <format>, as <chrono> does, would cost more than they save.
set(ROWFLOCK_COMMON_HEADERS <algorithm> <array> <cmath> <functional> <memory> <numeric> <optional> <span>
    <string> <variant> <vector> <mpi.h> <fmt/format.h> <fmt/ranges.h>
    ${CMAKE_CURRENT_SOURCE_DIR}/comm/repartition.hpp ${PROJECT_SOURCE_DIR}/include/rowflock/graph.hpp CACHE INTERNAL "")
target_precompile_headers(rowflock PRIVATE ${ROWFLOCK_COMMON_HEADERS})
# The kernels keep vectors in arrays, which needs a width that is known when they are compiled.
set_source_files_properties(kernels/kernels.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_DEFINITIONS
  "HWY_WANT_AVX3_DL;HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")

add_executable(rowflock_program ${program_sources})
rowflock_compile_by_folder(rowflock_program)
set_target_properties(rowflock_program PROPERTIES
  OUTPUT_NAME rowflock RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(rowflock_program PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(rowflock_program
  PRIVATE rowflock::rowflock CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
          ${CMAKE_DL_LIBS})
target_precompile_headers(rowflock_program PRIVATE ${ROWFLOCK_COMMON_HEADERS} <nlohmann/json.hpp>)
# It reads arguments, and leaves the work to the library.
target_compile_options(rowflock_program PRIVATE $<$<CONFIG:Release>:-O1>)
# Where the site keeps its settings for Open MPI.
cmake_path(GET MPIEXEC_EXECUTABLE PARENT_PATH mpi_programs)
find_program(OMPI_INFO ompi_info HINTS ${mpi_programs})
execute_process(COMMAND ${OMPI_INFO} --path sysconfdir --parsable
  OUTPUT_VARIABLE sysconfdir OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
string(REPLACE "path:sysconfdir:" "" sysconfdir "${sysconfdir}")
set_source_files_properties(launch/mpi_start.cpp launch/local_ranks.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_DEFINITIONS "ROWFLOCK_MPI_SYSCONFDIR=\"${sysconfdir}\";ROWFLOCK_MPIEXEC=\"${MPIEXEC_EXECUTABLE}\"")

if(CMAKE_BUILD_TYPE STREQUAL Sanitize)
  # Coverage guides the fuzzers, and would only slow the rest.
  file(GLOB_RECURSE parsers io/*.cpp storage/*.cpp graph/assemble.cpp graph/symmetry.cpp)
  set_source_files_properties(${parsers} PROPERTIES COMPILE_OPTIONS -fsanitize=fuzzer-no-link
    SKIP_PRECOMPILE_HEADERS ON)
endif()
