add_test(NAME pipeline_cluster COMMAND ${PROJECT_SOURCE_DIR}/tools/kafka/broker run --nodes 3
  --format=--feature=transaction.version=0
  --set num.partitions=6 --set default.replication.factor=3 --set min.insync.replicas=2
  --set transaction.abort.timed.out.transaction.cleanup.interval.ms=1000
  -- python3 ${CMAKE_CURRENT_SOURCE_DIR}/pipeline_test.py)
set_tests_properties(pipeline_cluster PROPERTIES
  LABELS "live;full" ENVIRONMENT KWIRE_PIPELINE=$<TARGET_FILE:kwire-pipeline>)
