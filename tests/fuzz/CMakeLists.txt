add_subdirectory(${PROJECT_SOURCE_DIR}/fuzz targets)
kwire_add_test(fuzz SOURCES replay_test.cpp own_handler.cpp own_handler_test.cpp
  LIBRARIES kwire_fuzz_targets)
