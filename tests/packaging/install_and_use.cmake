# Installs kwire, moves the prefix, and uses it from an outside project. Then uses it as a subproject.

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(build source folder)
  run(${CMAKE_COMMAND} -S ${source} -B ${folder} -DCMAKE_CXX_COMPILER=${COMPILER} ${ARGN})
  run(${CMAKE_COMMAND} --build ${folder})
endfunction()

file(REMOVE_RECURSE ${SCRATCH})

build(${SOURCE} ${SCRATCH}/kwire)
run(${CMAKE_COMMAND} --install ${SCRATCH}/kwire --prefix ${SCRATCH}/prefix)
file(REMOVE_RECURSE ${SCRATCH}/kwire)
file(RENAME ${SCRATCH}/prefix ${SCRATCH}/moved)

file(GLOB_RECURSE headers RELATIVE ${SOURCE} ${SOURCE}/include/*)
file(GLOB_RECURSE installed RELATIVE ${SCRATCH}/moved ${SCRATCH}/moved/include/*)
if(NOT headers STREQUAL installed)
  message(FATAL_ERROR "The installed headers are not those in include/")
endif()

set(consumer ${CMAKE_CURRENT_LIST_DIR}/consumer)
build(${consumer} ${SCRATCH}/found -DCMAKE_PREFIX_PATH=${SCRATCH}/moved -DWANTED_VERSION=${VERSION})
run(${SCRATCH}/found/consumer)

build(${consumer} ${SCRATCH}/vendored -DVENDORED_KWIRE=${SOURCE})
run(${SCRATCH}/vendored/consumer)
run(${CMAKE_COMMAND} --install ${SCRATCH}/vendored --prefix ${SCRATCH}/untouched)
if(EXISTS ${SCRATCH}/untouched)
  message(FATAL_ERROR "As a subproject, kwire added to its parent's install")
endif()
