cmake_minimum_required(VERSION 4.4)
project(rowflock VERSION 0.3.0 LANGUAGES C CXX
        DESCRIPTION "Distributed k-means and spectral clustering")

option(ROWFLOCK_BUILD_TESTS "Build the tests if Boost.Test is found" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "rowflock needs GCC 16, not ${CMAKE_CXX_COMPILER_VERSION}; see docs/building.md")
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# core/fixed_point.hpp checks again, for flags that arrive in other ways.
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
if("${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}}" MATCHES "-ffast-math|-Ofast|-funsafe-math-optimizations|-fassociative-math")
  message(FATAL_ERROR "rowflock cannot be built with ${CMAKE_MATCH_0}, which breaks its exact sums")
endif()

include(GNUInstallDirs)
include(scripts/cmake/dependencies.cmake)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow)
# Fusing a·b + c where the processor can would make results depend on the instruction set.
add_compile_options(-ffp-contract=off -fno-math-errno -fopenmp-simd)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # GCC can vectorise into MMX registers and leave them set, which breaks BLAS's x87 norms.
  add_compile_options(-mno-mmx)
endif()

if(CMAKE_BUILD_TYPE STREQUAL Sanitize)
  add_compile_options(-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  # The checks keep some `omp simd` loops from being vectorized, and Boost.Test uses __COUNTER__.
  add_compile_options(-Wno-pass-failed -Wno-c2y-extensions)
  add_link_options(-fsanitize=address,undefined)
endif()

add_subdirectory(src)
include(scripts/cmake/install.cmake)
add_subdirectory(scripts/bench)

if(ROWFLOCK_BUILD_TESTS AND TARGET Boost::unit_test_framework)
  enable_testing()
  add_subdirectory(tests)
endif()
