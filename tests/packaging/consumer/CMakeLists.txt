# A user's project. It asks for no C++ standard: the target has to bring that.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)

if(VENDORED_KWIRE)
  add_subdirectory(${VENDORED_KWIRE} kwire)
else()
  find_package(kwire ${WANTED_VERSION} REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE kwire::kwire)
