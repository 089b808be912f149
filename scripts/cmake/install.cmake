# What `cmake --install` and `cpack` ship.

include(CMakePackageConfigHelpers)

# The installed library is shared, so that its users need find nothing but MPI.
add_library(rowflock_shared SHARED $<TARGET_OBJECTS:rowflock>)
set_target_properties(rowflock_shared PROPERTIES OUTPUT_NAME rowflock EXPORT_NAME rowflock
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(rowflock_shared PUBLIC cxx_std_20)
target_link_libraries(rowflock_shared PUBLIC MPI::MPI_CXX PRIVATE ${ROWFLOCK_PRIVATE_LIBRARIES})

# For src/python, which can take the static library from this folder.
export(TARGETS rowflock NAMESPACE rowflock:: FILE library.cmake)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/rowflock)
write_basic_package_version_file(rowflockConfigVersion.cmake COMPATIBILITY SameMinorVersion)
if(ROWFLOCK_BUNDLED)
  set(bundle ${CMAKE_INSTALL_LIBDIR}/rowflock)
  file(GLOB notices "${ROWFLOCK_PYARROW}-*.dist-info/licenses/*")
  install(FILES ${ROWFLOCK_BUNDLED} ${notices} DESTINATION ${bundle})
  set_property(TARGET rowflock_program APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../${bundle}")
  set_property(TARGET rowflock_shared APPEND PROPERTY INSTALL_RPATH "$ORIGIN/rowflock")
endif()
install(TARGETS rowflock_program)
install(TARGETS rowflock_shared EXPORT rowflockTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT rowflockTargets NAMESPACE rowflock:: DESTINATION ${package_folder})
install(FILES scripts/cmake/rowflockConfig.cmake ${PROJECT_BINARY_DIR}/rowflockConfigVersion.cmake
        DESTINATION ${package_folder})
install(DIRECTORY include/rowflock TYPE INCLUDE)
install(DIRECTORY scripts/slurm DESTINATION ${CMAKE_INSTALL_DATADIR}/rowflock USE_SOURCE_PERMISSIONS)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md TYPE DOC)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The rowflock project")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS libopenmpi-dev)
  include(CPack)
endif()
