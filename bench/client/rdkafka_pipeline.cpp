// The exactly-once loop of examples/pipeline, on librdkafka, with a commit every 100 ms.
// Usage: rdkafka_pipeline INPUT OUTPUT < client.properties
#include <algorithm>
#include <chrono>
#include <csignal>
#include <iostream>
#include <stdexcept>
#include <string>

#include <librdkafka/rdkafka.h>

namespace {

using clock_type = std::chrono::steady_clock;

volatile std::sig_atomic_t is_stopping = 0;

void require(rd_kafka_error_t* error) {
  if (error != nullptr) throw std::runtime_error(rd_kafka_error_string(error));
}

void require(rd_kafka_resp_err_t code) {
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) throw std::runtime_error(rd_kafka_err2str(code));
}

void set(rd_kafka_conf_t* settings, const std::string& name, const std::string& value) {
  char words[256];
  if (rd_kafka_conf_set(settings, name.c_str(), value.c_str(), words, sizeof words) != 0) {
    throw std::runtime_error(words);
  }
}

rd_kafka_t* make(rd_kafka_type_t type, rd_kafka_conf_t* settings) {
  char words[256];
  set(settings, "log_level", "3");  // Each half would warn of the other's settings.
  rd_kafka_t* client = rd_kafka_new(type, settings, words, sizeof words);
  if (client == nullptr) throw std::runtime_error(words);
  return client;
}

void forward(const rd_kafka_message_t& record, rd_kafka_t* producer, rd_kafka_topic_t* output,
             std::string& value) {
  require(record.err);
  value.assign(static_cast<const char*>(record.payload), record.len);
  std::ranges::transform(value, value.begin(), [](char each) {
    return each >= 'a' && each <= 'z' ? static_cast<char>(each - 'a' + 'A') : each;
  });
  while (rd_kafka_produce(output, RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY, value.data(),
                          value.size(), record.key, record.key_len, nullptr) != 0) {
    if (rd_kafka_last_error() != RD_KAFKA_RESP_ERR__QUEUE_FULL) require(rd_kafka_last_error());
    rd_kafka_poll(producer, 1);
  }
}

void send_positions(rd_kafka_t* consumer, rd_kafka_t* producer) {
  rd_kafka_topic_partition_list_t* positions = nullptr;
  require(rd_kafka_assignment(consumer, &positions));
  require(rd_kafka_position(consumer, positions));
  rd_kafka_consumer_group_metadata_t* group = rd_kafka_consumer_group_metadata(consumer);
  require(rd_kafka_send_offsets_to_transaction(producer, positions, group, -1));
  rd_kafka_consumer_group_metadata_destroy(group);
  rd_kafka_topic_partition_list_destroy(positions);
}

void run(const char* input, const char* output_name) {
  rd_kafka_conf_t* settings = rd_kafka_conf_new();
  for (std::string line; std::getline(std::cin, line);) {
    set(settings, line.substr(0, line.find('=')), line.substr(line.find('=') + 1));
  }
  set(settings, "enable.auto.commit", "false");
  rd_kafka_t* producer = make(RD_KAFKA_PRODUCER, rd_kafka_conf_dup(settings));
  rd_kafka_t* consumer = make(RD_KAFKA_CONSUMER, settings);
  rd_kafka_topic_t* output = rd_kafka_topic_new(producer, output_name, nullptr);
  rd_kafka_topic_partition_list_t* topics = rd_kafka_topic_partition_list_new(1);
  rd_kafka_topic_partition_list_add(topics, input, RD_KAFKA_PARTITION_UA);
  require(rd_kafka_init_transactions(producer, -1));
  require(rd_kafka_subscribe(consumer, topics));

  std::string value;
  while (is_stopping == 0) {
    require(rd_kafka_begin_transaction(producer));
    bool has_records = false;
    const auto end = clock_type::now() + std::chrono::milliseconds(100);
    for (auto now = clock_type::now(); now < end; now = clock_type::now()) {
      const auto wait = std::chrono::ceil<std::chrono::milliseconds>(end - now);
      rd_kafka_message_t* record = rd_kafka_consumer_poll(consumer, static_cast<int>(wait.count()));
      if (record == nullptr) continue;
      forward(*record, producer, output, value);
      rd_kafka_message_destroy(record);
      has_records = true;
    }
    if (has_records) send_positions(consumer, producer);
    require(rd_kafka_commit_transaction(producer, -1));
  }
  require(rd_kafka_consumer_close(consumer));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: INPUT OUTPUT < client.properties");
  static_cast<void>(std::signal(SIGTERM, [](int /*signal*/) { is_stopping = 1; }));
  run(argv[1], argv[2]);
} catch (const std::exception& failure) {
  std::cerr << "rdkafka_pipeline: " << failure.what() << '\n';
  return 1;
}
