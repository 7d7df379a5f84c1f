# One program from every *_bench.cpp. A row is named WORK/WHO.
find_package(benchmark REQUIRED)

# kwire is measured as a user would build it: -O2 and no -march.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

file(GLOB sources CONFIGURE_DEPENDS *_bench.cpp)
add_executable(kwire_bench ${sources})
target_link_libraries(kwire_bench PRIVATE
  kwire_program
  kwire::codecs
  kwire::libdeflate
  benchmark::benchmark_main)

add_subdirectory(client)
