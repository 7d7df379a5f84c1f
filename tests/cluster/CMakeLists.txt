kwire_add_test(cluster SOURCES backoff_test.cpp metadata_cache_test.cpp names_test.cpp)

# To renew the vectors: tools/kafka/java newest tests/cluster/Hashes.java 400 >tests/cluster/hashes.txt
add_test(NAME cluster_java
  COMMAND bash -o pipefail -c
    "tools/kafka/java newest tests/cluster/Hashes.java 400 | diff - tests/cluster/hashes.txt"
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(cluster_java PROPERTIES LABELS live)
