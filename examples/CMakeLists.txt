add_subdirectory(client)

add_subdirectory(tour)
target_link_libraries(kwire-tour PRIVATE kwire_program)

if(UNIX)
  add_executable(kwire-produce-and-fetch produce_and_fetch.cpp)
  target_link_libraries(kwire-produce-and-fetch PRIVATE kwire_program)
endif()
