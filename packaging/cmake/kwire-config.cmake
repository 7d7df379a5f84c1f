include("${CMAKE_CURRENT_LIST_DIR}/kwire-targets.cmake")
