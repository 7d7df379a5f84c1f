# A project of its own, like yours: it needs a compiler and CMake, and links nothing.
cmake_minimum_required(VERSION 3.21)
project(kwire_tour LANGUAGES CXX)

if(NOT TARGET kwire::kwire)
  add_subdirectory(../.. kwire)
endif()

add_executable(kwire-tour tour.cpp)
target_link_libraries(kwire-tour PRIVATE kwire::kwire)
