"""Writes kwire's generated headers from the schemas in Kafka's jars."""
