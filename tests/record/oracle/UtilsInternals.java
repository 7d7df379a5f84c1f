// Kafka 4 moved the buffer classes here. This lets the same imports compile against Kafka 3.
package org.apache.kafka.common.utils.internals;

final class UtilsInternals {}
