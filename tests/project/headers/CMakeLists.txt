find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

function(add_headers_test check compiler)
  add_test(NAME headers_${check}_${compiler}
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/compile_headers.py
      ${check} ${compiler} ${CMAKE_CURRENT_BINARY_DIR}/${check}-${compiler})
  set_tests_properties(headers_${check}_${compiler} PROPERTIES COST 100)  # So that it starts first.
endfunction()

add_headers_test(parsed g++)

# Each takes minutes, so they are left to the full checks.
foreach(compiler IN ITEMS g++ clang++-19)
  foreach(check IN ITEMS alone together)
    add_headers_test(${check} ${compiler})
    set_tests_properties(headers_${check}_${compiler} PROPERTIES LABELS full)
  endforeach()
endforeach()
