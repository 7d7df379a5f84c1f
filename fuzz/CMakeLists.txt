# The targets build with any compiler. tests/fuzz replays them, and fuzz/run links them to libFuzzer.
option(KWIRE_FUZZ_ALL_MESSAGES "Fuzz the compiled codec of every message; slow to build" OFF)

file(GLOB targets CONFIGURE_DEPENDS targets/*.cpp)
set(command_parts capture/packet.cpp capture/tcp_stream.cpp common/console.cpp common/output.cpp
  common/source.cpp wire/pasted.cpp)
list(TRANSFORM command_parts PREPEND ${PROJECT_SOURCE_DIR}/tools/cli/)
add_library(kwire_fuzz_targets OBJECT target.cpp batches.cpp bodies.cpp ${targets} ${command_parts})
target_include_directories(kwire_fuzz_targets PUBLIC . PRIVATE ${PROJECT_SOURCE_DIR}/tools/cli)
target_link_libraries(kwire_fuzz_targets PUBLIC
  kwire_program kwire::codecs kwire::libdeflate kwire::json)
if(KWIRE_FUZZ_ALL_MESSAGES)
  target_compile_definitions(kwire_fuzz_targets PRIVATE KWIRE_FUZZ_ALL_MESSAGES)
endif()

if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(kwire_fuzz libfuzzer.cpp)
  target_link_libraries(kwire_fuzz PRIVATE kwire_fuzz_targets)
  target_link_options(kwire_fuzz PRIVATE -fsanitize=fuzzer)
endif()
