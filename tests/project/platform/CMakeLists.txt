# Never built: it lets the linter read these files as one. The Makefile builds them.
add_library(platform_for_lint OBJECT EXCLUDE_FROM_ALL
  first_use_test.cpp gzip_records_test.cpp mixed_flags_avx2.cpp mixed_flags_test.cpp
  windows_on_arm.cpp)
target_link_libraries(platform_for_lint PRIVATE kwire_test_main)
