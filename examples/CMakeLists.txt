add_subdirectory(client)

add_subdirectory(tour)
target_link_libraries(kwire-tour PRIVATE kwire_program)

if(UNIX)
  add_executable(kwire-produce-and-fetch produce_and_fetch.cpp)
  target_link_libraries(kwire-produce-and-fetch PRIVATE kwire_program)
endif()

add_executable(kwire-custom-codec custom_codec.cpp)
target_link_libraries(kwire-custom-codec PRIVATE kwire_program kwire::snappy)
