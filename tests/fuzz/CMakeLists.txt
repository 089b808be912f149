# See scripts/fuzz.
foreach(parser csv gz edges mtx graph petsc npy fvecs labels checkpoint)
  add_executable(fuzz_${parser} EXCLUDE_FROM_ALL parser_fuzzer.cpp)
  target_compile_definitions(fuzz_${parser} PRIVATE ROWFLOCK_FUZZED="${parser}")
  target_include_directories(fuzz_${parser} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(fuzz_${parser} PRIVATE rowflock::rowflock fmt::fmt)
  target_link_options(fuzz_${parser} PRIVATE -fsanitize=fuzzer)
  # The checks need one entry for the source, not ten.
  if(NOT parser STREQUAL csv)
    set_target_properties(fuzz_${parser} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endif()
endforeach()
