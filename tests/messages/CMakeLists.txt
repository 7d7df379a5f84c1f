# The codec for every message is most of the project's build time, and nearly all of that is
# code generation. So a sanitized build drops the checks that cost the most there and find the
# least: null still crashes, and bytes are only ever read as chars.
set(shard_options)
if(NOT MSVC)
  set(shard_options -g0 -fno-exceptions -fno-rtti
    -fno-sanitize=null,alignment,vptr,object-size,nonnull-attribute,returns-nonnull-attribute)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  list(APPEND shard_options --param=asan-stack=0 --param=asan-globals=0
    --param=asan-instrumentation-with-call-threshold=0 -fno-sanitize-address-use-after-scope)
endif()

option(KWIRE_TEST_ALL_MESSAGES "Test every message, not a quarter of them; slow if optimised" ON)

add_library(messages_checks OBJECT
  agreement_test.cpp damage_test.cpp header_test.cpp members_test.cpp tables_test.cpp
  any_message.cpp digest.cpp filler.cpp vectors.cpp ../support/allocations.cpp)
target_link_libraries(messages_checks PUBLIC kwire_test_main)

# Once it inlines these operators into a test, GCC takes their malloc and delete for a mismatch.
set_source_files_properties(../support/allocations.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

function(add_messages_shard target shard shards every_form)
  add_library(${target} OBJECT EXCLUDE_FROM_ALL shard.cpp)
  target_link_libraries(${target} PRIVATE kwire_program)
  target_include_directories(${target} PRIVATE ..)
  target_compile_options(${target} PRIVATE ${shard_options})
  target_compile_definitions(${target} PRIVATE
    KWIRE_SHARD=${shard} KWIRE_SHARDS=${shards} KWIRE_EVERY_FORM=${every_form})
endfunction()

# add_messages_program(NAME SHARDS EVERY_FORM [ONLY SHARD...] [EXCLUDE_FROM_ALL])
function(add_messages_program name shards every_form)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "" ONLY)
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE messages_checks)
  math(EXPR last "${shards} - 1")
  foreach(shard RANGE ${last})
    if(DEFINED arg_ONLY AND NOT shard IN_LIST arg_ONLY)
      continue()
    endif()
    add_messages_shard(${name}_shard_${shard} ${shard} ${shards} ${every_form})
    set_target_properties(${name}_shard_${shard} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    target_link_libraries(${name} PRIVATE ${name}_shard_${shard})
  endforeach()
endfunction()

# Never built: the linter reads this shard of one small API in place of all the others.
add_messages_shard(messages_shard_for_lint 11 1000 false)

if(KWIRE_TEST_ALL_MESSAGES)
  add_messages_program(messages_test 6 false)
else()
  # These shards have Produce, Fetch and Metadata.
  add_messages_program(messages_test 12 false ONLY 0 1 3)
  target_compile_definitions(messages_checks PRIVATE KWIRE_SAMPLE)
endif()
add_test(NAME messages COMMAND messages_test)

add_test(NAME messages_live COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/live $<TARGET_FILE:messages_test>)
set_tests_properties(messages_live PROPERTIES LABELS live)

add_messages_program(messages_every_form_test 16 true EXCLUDE_FROM_ALL)
add_test(NAME messages_every_form_build
  COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target messages_every_form_test)
add_test(NAME messages_every_form COMMAND messages_every_form_test)
set_tests_properties(messages_every_form_build PROPERTIES
  LABELS full FIXTURES_SETUP messages_every_form TIMEOUT 3600 RUN_SERIAL ON)
set_tests_properties(messages_every_form PROPERTIES LABELS full FIXTURES_REQUIRED messages_every_form)
