# The same tests run twice: on directories that real brokers wrote once, and on fresh ones.
if(NOT TARGET kwire::codecs OR NOT UNIX)
  return()
endif()
include(${PROJECT_SOURCE_DIR}/tests/support/broker_directories/directories.cmake)

add_executable(log_files_test formats_test.cpp brokers_test.cpp records_test.cpp)
target_link_libraries(log_files_test PRIVATE kwire_test_main kwire::codecs)
# It compiles the codec for every internal record, which optimising would make slow.
target_compile_options(log_files_test PRIVATE -O0 -g1 -fno-sanitize=null,alignment,vptr,object-size)

add_directories_test(log_files saved log_files_test)
add_directories_test(log_files_live fresh log_files_test)
