add_subdirectory(${PROJECT_SOURCE_DIR}/fuzz targets)
kwire_add_test(fuzz SOURCES replay_test.cpp own_handler.cpp own_handler_test.cpp
  LIBRARIES kwire_fuzz_targets)

add_executable(fuzz_mutants EXCLUDE_FROM_ALL mutants.cpp)
target_link_libraries(fuzz_mutants PRIVATE kwire_fuzz_targets)
target_include_directories(fuzz_mutants PRIVATE ../..)
add_test(NAME fuzz_mutants_build
  COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target fuzz_mutants)
add_test(NAME fuzz_java COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/against-java $<TARGET_FILE:fuzz_mutants>)
set_tests_properties(fuzz_mutants_build PROPERTIES
  LABELS full FIXTURES_SETUP fuzz_mutants RUN_SERIAL ON)
set_tests_properties(fuzz_java PROPERTIES LABELS full FIXTURES_REQUIRED fuzz_mutants)
