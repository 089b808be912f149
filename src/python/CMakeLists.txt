# What pip builds: the module, and the program that its ranks run.

cmake_minimum_required(VERSION 4.4)
project(rowflock_python LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(ROWFLOCK_BUILD "" CACHE PATH "A finished build of the same source, whose library is then not compiled again")

find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  message(FATAL_ERROR "Python's headers are missing. On Debian, they are in python3-dev")
endif()
find_package(nanobind CONFIG REQUIRED)
execute_process(COMMAND ${Python_EXECUTABLE} -c "from importlib.util import find_spec; print(find_spec('pyarrow').submodule_search_locations[0])"
  OUTPUT_VARIABLE pyarrow OUTPUT_STRIP_TRAILING_WHITESPACE)
set(ROWFLOCK_PYARROW ${pyarrow} CACHE PATH "The folder of the pyarrow package" FORCE)

cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../..)
include(${root}/scripts/cmake/dependencies.cmake)
if(ROWFLOCK_BUILD)
  include(${ROWFLOCK_BUILD}/library.cmake)
else()
  add_subdirectory(${root} library EXCLUDE_FROM_ALL)
endif()

nanobind_add_module(_core NOMINSIZE module.cpp)
add_executable(rowflock-worker worker.cpp)
foreach(target _core rowflock-worker)
  target_include_directories(${target} PRIVATE ${root}/src)
  target_link_libraries(${target} PRIVATE rowflock::rowflock fmt::fmt nlohmann_json::nlohmann_json)
endforeach()
# The interpreter may hold other copies of Arrow, and an older libstdc++. The module therefore loads
# only what it calls, and shows no symbol of its own.
target_link_options(_core PRIVATE -static-libstdc++ LINKER:--as-needed,--exclude-libs=ALL)
set_target_properties(rowflock-worker PROPERTIES INSTALL_RPATH "$ORIGIN/arrow")

install(TARGETS _core rowflock-worker DESTINATION rowflock COMPONENT python)
if(ROWFLOCK_BUNDLED)
  file(GLOB notices "${ROWFLOCK_PYARROW}-*.dist-info/licenses/*")
  install(FILES ${ROWFLOCK_BUNDLED} ${notices} DESTINATION rowflock/arrow COMPONENT python)
endif()
