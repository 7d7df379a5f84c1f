// librdkafka at its cheapest: its batch calls, no copy of a value, and a report only on failure.
// Usage: rdkafka_peer produce|consume TOPIC PARTITIONS COUNT VALUES_FILE [SETTING=VALUE...]
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include <librdkafka/rdkafka.h>

namespace {

void require(bool holds, const std::string& otherwise) {
  if (holds) return;
  std::cerr << "rdkafka_peer: " << otherwise << '\n';
  std::_Exit(1);
}

rd_kafka_t* make_client(bool is_producer, const std::vector<std::string>& settings) {
  char why[256] = {};
  rd_kafka_conf_t* conf = rd_kafka_conf_new();
  for (const std::string& setting : settings) {
    const std::size_t equals = setting.find('=');
    const auto outcome = rd_kafka_conf_set(conf, setting.substr(0, equals).c_str(),
                                           setting.substr(equals + 1).c_str(), why, sizeof why);
    require(outcome == RD_KAFKA_CONF_OK, why);
  }
  if (is_producer) {
    rd_kafka_conf_set_dr_msg_cb(conf, [](rd_kafka_t*, const rd_kafka_message_t* message, void*) {
      require(message->err == RD_KAFKA_RESP_ERR_NO_ERROR, rd_kafka_err2str(message->err));
    });
  }
  rd_kafka_t* client =
      rd_kafka_new(is_producer ? RD_KAFKA_PRODUCER : RD_KAFKA_CONSUMER, conf, why, sizeof why);
  require(client != nullptr, why);
  return client;
}

void produce(rd_kafka_t* client, rd_kafka_topic_t* topic, std::size_t count,
             const std::string& path) {
  std::vector<std::string> values;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) values.push_back(line);

  std::vector<rd_kafka_message_t> messages;
  for (std::size_t sent = 0; sent < count;) {
    messages.assign(std::min<std::size_t>(1000, count - sent), {});
    for (std::size_t index = 0; index < messages.size(); ++index) {
      std::string& value = values[(sent + index) % values.size()];
      messages[index].payload = value.data();
      messages[index].len = value.size();
    }
    const int wanted = static_cast<int>(messages.size());
    const int taken =
        rd_kafka_produce_batch(topic, RD_KAFKA_PARTITION_UA, 0, messages.data(), wanted);
    sent += static_cast<std::size_t>(taken);
    rd_kafka_poll(client, taken < wanted ? 20 : 0);
  }
  require(rd_kafka_flush(client, 120'000) == RD_KAFKA_RESP_ERR_NO_ERROR, "the flush timed out");
}

void consume(rd_kafka_t* client, rd_kafka_topic_t* topic, std::size_t count, int partitions) {
  rd_kafka_queue_t* queue = rd_kafka_queue_new(client);
  for (int partition = 0; partition < partitions; ++partition) {
    rd_kafka_consume_start_queue(topic, partition, RD_KAFKA_OFFSET_BEGINNING, queue);
  }
  const auto on_message = [](rd_kafka_message_t* message, void* seen) {
    require(message->err == RD_KAFKA_RESP_ERR_NO_ERROR, rd_kafka_err2str(message->err));
    ++*static_cast<std::size_t*>(seen);
  };
  std::size_t seen = 0;
  while (seen < count) rd_kafka_consume_callback_queue(queue, 1000, on_message, &seen);
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  require(words.size() >= 5, "too few arguments");
  const bool is_producer = words[0] == "produce";
  rd_kafka_t* client = make_client(is_producer, {words.begin() + 5, words.end()});
  rd_kafka_topic_t* topic = rd_kafka_topic_new(client, words[1].c_str(), nullptr);
  if (is_producer) {
    produce(client, topic, std::stoul(words[3]), words[4]);
  } else {
    consume(client, topic, std::stoul(words[3]), std::stoi(words[2]));
  }
  std::_Exit(0);  // Tearing down is no part of what is measured.
}
