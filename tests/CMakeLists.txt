find_package(doctest REQUIRED)

add_library(kwire_test_main STATIC support/main.cpp)
target_link_libraries(kwire_test_main PUBLIC kwire_program doctest::doctest)
target_include_directories(kwire_test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(kwire_test_main PUBLIC
  DOCTEST_CONFIG_SUPER_FAST_ASSERTS KWIRE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# kwire_add_test(NAME SOURCES ... [LIBRARIES ...]) builds NAME_test and runs it as the test NAME.
function(kwire_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name}_test ${arg_SOURCES})
  target_link_libraries(${name}_test PRIVATE kwire_test_main ${arg_LIBRARIES})
  add_test(NAME ${name} COMMAND ${name}_test)
endfunction()

add_library(kwire_test_steps OBJECT EXCLUDE_FROM_ALL support/steps.cpp)
target_link_libraries(kwire_test_steps PUBLIC kwire_test_main)

# The same for a test that counts steps. It is a program of its own, so that the linker keeps the
# copies of inline functions that count.
function(kwire_add_growth_test name)
  kwire_add_test(${name} ${ARGN})
  target_link_libraries(${name}_test PRIVATE kwire_test_steps)
  target_compile_options(${name}_test PRIVATE -fsanitize-coverage=trace-pc)
endfunction()

# kwire_build_only_for_full(TARGET) is for a program that only tests labelled `full` run.
add_custom_target(full_programs)
function(kwire_build_only_for_full target)
  set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  add_dependencies(full_programs ${target})
endfunction()

set(KWIRE_TEST_FOLDERS "*" CACHE STRING "The folders of tests/ to build; all by default")

# A name stands for a folder with those in it, or for a folder of that name inside another.
file(GLOB all_lists CONFIGURE_DEPENDS */CMakeLists.txt */*/CMakeLists.txt)
set(chosen_lists "")
foreach(name IN LISTS KWIRE_TEST_FOLDERS)
  file(GLOB folders ${name})
  if(NOT folders)
    file(GLOB folders */${name})
  endif()
  if(NOT folders)
    message(FATAL_ERROR "KWIRE_TEST_FOLDERS names ${name}, which is not in tests/")
  endif()
  foreach(folder IN LISTS folders)
    file(GLOB lists ${folder}/CMakeLists.txt ${folder}/*/CMakeLists.txt)
    list(APPEND chosen_lists ${lists})
  endforeach()
endforeach()

foreach(list IN LISTS all_lists)
  if(list IN_LIST chosen_lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endif()
endforeach()
