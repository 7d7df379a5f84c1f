// Kafka 4 moved the record classes here. This lets the same imports compile against Kafka 3.
package org.apache.kafka.common.record.internal;

final class RecordInternal {}
