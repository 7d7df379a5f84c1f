# find_package(kwire [COMPONENTS gzip snappy lz4 zstd codecs json]) gives kwire::kwire, and a target for
# each component.
include("${CMAKE_CURRENT_LIST_DIR}/kwire-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/adapters.cmake")

foreach(kwire_component IN LISTS kwire_FIND_COMPONENTS)
  if(TARGET kwire::${kwire_component})
    set(kwire_${kwire_component}_FOUND TRUE)
  else()
    set(kwire_${kwire_component}_FOUND FALSE)
    if(kwire_FIND_REQUIRED_${kwire_component})
      set(kwire_FOUND FALSE)
      set(kwire_NOT_FOUND_MESSAGE
        "kwire has no component ${kwire_component}, or a library that it needs was not found")
    endif()
  endif()
endforeach()
unset(kwire_component)
