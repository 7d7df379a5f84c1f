find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

foreach(compiler IN ITEMS g++ clang++-19)
  foreach(check IN ITEMS alone together)
    add_test(NAME headers_${check}_${compiler}
      COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/compile_headers.py
        ${check} ${compiler} ${CMAKE_CURRENT_BINARY_DIR}/${check}-${compiler})
  endforeach()
  # Each takes minutes, so they are left to the full checks, and start first.
  set_tests_properties(headers_alone_${compiler} PROPERTIES LABELS full COST 100)
endforeach()
