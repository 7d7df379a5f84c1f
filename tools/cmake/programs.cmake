# Settings for the project's own programs. None of this reaches a user's build.

option(KWIRE_WERROR "Treat warnings in the project's programs as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
if(NOT CMAKE_CXX_STANDARD)
  set(CMAKE_CXX_STANDARD 20)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Link this in place of kwire::kwire.
add_library(kwire_program INTERFACE)
target_link_libraries(kwire_program INTERFACE kwire::kwire)
if(MSVC)
  target_compile_options(kwire_program INTERFACE /W4 $<$<BOOL:${KWIRE_WERROR}>:/WX>)
else()
  target_compile_options(kwire_program INTERFACE
    -Wall -Wextra -Wpedantic -Wconversion -Wshadow $<$<BOOL:${KWIRE_WERROR}>:-Werror>)
endif()

# Link this too where a request handler or a test cluster is used.
add_library(kwire_compiled_broker STATIC EXCLUDE_FROM_ALL
  ${PROJECT_SOURCE_DIR}/tools/compiled_once/broker.cpp)
target_link_libraries(kwire_compiled_broker PUBLIC kwire_program)
target_compile_definitions(kwire_compiled_broker PUBLIC KWIRE_COMPILED_ONCE)

# Link this in place of kwire::asio.
if(TARGET kwire::asio)
  add_library(kwire_compiled_asio STATIC EXCLUDE_FROM_ALL
    ${PROJECT_SOURCE_DIR}/tools/compiled_once/asio.cpp)
  target_link_libraries(kwire_compiled_asio PUBLIC kwire_program kwire::asio)
  target_compile_definitions(kwire_compiled_asio PUBLIC KWIRE_COMPILED_ONCE)
endif()
