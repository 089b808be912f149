# Makes rowflock::parquet: an installed Apache Arrow, or else the one in Apache's pyarrow wheel, which
# scripts/setup unpacks. For the wheel, ROWFLOCK_BUNDLED lists the files that are installed with rowflock.

set(ROWFLOCK_PYARROW "${PROJECT_BINARY_DIR}/arrow/pyarrow" CACHE PATH "The folder of the pyarrow package")
find_package(Parquet QUIET CONFIG)
file(GLOB wheel_libraries "${ROWFLOCK_PYARROW}/libparquet.so.*" "${ROWFLOCK_PYARROW}/libarrow.so.*")
set(ROWFLOCK_BUNDLED "")
if(NOT TARGET rowflock::parquet)
  add_library(rowflock::parquet INTERFACE IMPORTED)
endif()
if(Parquet_FOUND)
  target_link_libraries(rowflock::parquet INTERFACE Parquet::parquet_shared)
elseif(wheel_libraries)
  set(ROWFLOCK_BUNDLED ${wheel_libraries})
  target_link_libraries(rowflock::parquet INTERFACE ${wheel_libraries})
  target_include_directories(rowflock::parquet INTERFACE "${ROWFLOCK_PYARROW}/include")
else()
  list(APPEND ROWFLOCK_MISSING pyarrow)
endif()
