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

# Only bench/run builds it: the client's and the broker's rules are slow to optimise.
file(GLOB growth_sources CONFIGURE_DEPENDS growth/*.cpp)
add_executable(kwire_growth EXCLUDE_FROM_ALL ${growth_sources})
target_link_libraries(kwire_growth PRIVATE kwire_program)
set_target_properties(kwire_growth PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

add_subdirectory(client)
