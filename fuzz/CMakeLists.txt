# The targets build with any compiler. tests/project/fuzz replays them, and fuzz/run links them to libFuzzer.
option(KWIRE_FUZZ_ALL_MESSAGES "Fuzz the compiled codec of every message; slow to build" OFF)
option(KWIRE_FUZZ_LARGE_TARGETS "Build all of targets/large, which is slow to compile" ON)

# A large target that has findings is always built, so that every finding is replayed.
file(GLOB found CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/findings findings/*)
list(JOIN found "|" found)
file(GLOB targets CONFIGURE_DEPENDS targets/*.cpp)
file(GLOB large_targets CONFIGURE_DEPENDS targets/large/*.cpp)
foreach(source IN LISTS large_targets)
  file(STRINGS ${source} with_findings REGEX "{\"(${found})\", check_")
  if(KWIRE_FUZZ_LARGE_TARGETS OR with_findings)
    list(APPEND targets ${source})
  endif()
endforeach()

set(command_parts capture/packet.cpp capture/tcp_stream.cpp common/console.cpp
  common/long_strings.cpp common/output.cpp common/source.cpp disk/times.cpp
  wire/object_reader.cpp wire/pasted.cpp)
if(targets MATCHES "large/capture.cpp")
  list(APPEND command_parts capture/connection.cpp capture/connection_table.cpp
    common/member_json.cpp common/records_json.cpp wire/apis.cpp wire/conversation.cpp
    wire/cut_body.cpp wire/expander.cpp wire/frame_facts.cpp wire/frame_filter.cpp
    wire/frame_printer.cpp)
endif()
list(TRANSFORM command_parts PREPEND ${PROJECT_SOURCE_DIR}/tools/cli/)
add_library(kwire_fuzz_targets OBJECT target.cpp batches.cpp bodies.cpp ${targets} ${command_parts})
target_include_directories(kwire_fuzz_targets PUBLIC .
  PRIVATE ${PROJECT_SOURCE_DIR}/tools/cli ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(kwire_fuzz_targets PUBLIC
  kwire_program kwire::codecs kwire::libdeflate kwire::json kwire::sasl)
if(targets MATCHES "large/(consumer|member|producer|request_handler).cpp")
  target_link_libraries(kwire_fuzz_targets PUBLIC kwire_compiled_broker)
endif()
if(KWIRE_FUZZ_ALL_MESSAGES)
  # Optimising so much code under the sanitizers would take longer than fuzzing it.
  set_source_files_properties(targets/messages.cpp PROPERTIES
    COMPILE_DEFINITIONS KWIRE_FUZZ_ALL_MESSAGES COMPILE_OPTIONS "-O0;-g0")
endif()

if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link|coverage-mapping")
  add_executable(kwire_fuzz libfuzzer.cpp)
  target_link_libraries(kwire_fuzz PRIVATE kwire_fuzz_targets)
  target_link_options(kwire_fuzz PRIVATE -fsanitize=fuzzer)
endif()

# Lines count as missed only in a header that the program includes.
if(CMAKE_CXX_FLAGS MATCHES "coverage-mapping")
  file(GLOB_RECURSE includes CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*.hpp)
  list(TRANSFORM includes REPLACE ".+" "#include \"\\0\"\n")
  string(JOIN "" includes ${includes})
  file(CONFIGURE OUTPUT every_header.cpp CONTENT "${includes}")
  target_sources(kwire_fuzz PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/every_header.cpp)
  target_link_libraries(kwire_fuzz PRIVATE $<LINK_ONLY:kwire::asio>)
endif()
