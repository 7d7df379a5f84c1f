kwire_add_test(schema SOURCES
  bad_input_test.cpp forms_test.cpp known_faults_test.cpp output_test.cpp visit_test.cpp
  without_codec_test.cpp ../support/allocations.cpp)
set_source_files_properties(without_codec_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Clang cannot evaluate libstdc++'s std::string, so GCC checks the owning form's static_asserts.
add_test(NAME schema_constexpr_gcc
  COMMAND g++ -std=c++20 -fsyntax-only -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/tests
    ${CMAKE_CURRENT_SOURCE_DIR}/forms_test.cpp)
