// librdkafka's side of bench/client/run, at its cheapest: its batch calls, no copy of a value, and
// a report only on failure.
// Usage: rdkafka_peer RECORDS_FILE < PASSES
#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

#include <librdkafka/rdkafka.h>

#include "pass.hpp"

namespace {

using namespace client_bench;

constexpr int patience_ms = 120'000;

void require(bool holds, const char* otherwise) {
  if (holds) return;
  std::cerr << "rdkafka_peer: " << otherwise << '\n';
  std::_Exit(1);
}

void require(rd_kafka_resp_err_t code) {
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) require(false, rd_kafka_err2str(code));
}

struct timed_record {
  clock_type::time_point sent_at;
  double wait = 0;
};

void on_report(rd_kafka_t* /*client*/, const rd_kafka_message_t* message, void* /*context*/) {
  require(message->err);
  auto* const record = static_cast<timed_record*>(message->_private);
  if (record != nullptr) record->wait = seconds_since(record->sent_at);
}

rd_kafka_t* make_client(const pass& asked) {
  char why[256] = {};
  rd_kafka_conf_t* conf = rd_kafka_conf_new();
  for (const std::string& setting : asked.settings) {
    const std::size_t equals = setting.find('=');
    const auto outcome = rd_kafka_conf_set(conf, setting.substr(0, equals).c_str(),
                                           setting.substr(equals + 1).c_str(), why, sizeof why);
    require(outcome == RD_KAFKA_CONF_OK, why);
  }
  const bool is_producer = asked.work != "consume";
  if (is_producer) rd_kafka_conf_set_dr_msg_cb(conf, on_report);
  rd_kafka_t* client =
      rd_kafka_new(is_producer ? RD_KAFKA_PRODUCER : RD_KAFKA_CONSUMER, conf, why, sizeof why);
  require(client != nullptr, why);
  return client;
}

std::vector<double> produce(rd_kafka_t* client, rd_kafka_topic_t* topic, const pass& asked,
                            std::vector<sample>& samples, double started) {
  std::vector<rd_kafka_message_t> messages;
  for (std::size_t sent = 0; sent < asked.count;) {
    messages.assign(std::min<std::size_t>(1000, asked.count - sent), {});
    for (std::size_t index = 0; index < messages.size(); ++index) {
      sample& next = samples[(sent + index) % samples.size()];
      messages[index].key = next.key.data();
      messages[index].key_len = next.key.size();
      messages[index].payload = next.value.data();
      messages[index].len = next.value.size();
    }
    const int wanted = static_cast<int>(messages.size());
    const int taken =
        rd_kafka_produce_batch(topic, RD_KAFKA_PARTITION_UA, 0, messages.data(), wanted);
    sent += static_cast<std::size_t>(taken);
    rd_kafka_poll(client, taken < wanted ? 20 : 0);
  }
  require(rd_kafka_flush(client, patience_ms));
  return {cpu_seconds() - started};
}

std::vector<double> consume(rd_kafka_t* client, rd_kafka_topic_t* topic, const pass& asked,
                            double started) {
  struct tally {
    std::size_t seen = 0;
    std::uint64_t checksum = 0;
  };
  const auto on_message = [](rd_kafka_message_t* message, void* context) {
    require(message->err);
    tally& so_far = *static_cast<tally*>(context);
    so_far.checksum += weight_of({static_cast<const char*>(message->key), message->key_len},
                                 {static_cast<const char*>(message->payload), message->len});
    ++so_far.seen;
  };
  rd_kafka_queue_t* queue = rd_kafka_queue_new(client);
  for (std::int32_t partition = 0; partition < asked.partitions; ++partition) {
    rd_kafka_consume_start_queue(topic, partition, 0, queue);
  }
  tally total;
  while (total.seen < asked.count) rd_kafka_consume_callback_queue(queue, 1000, on_message, &total);
  const double seconds = cpu_seconds() - started;

  for (std::int32_t partition = 0; partition < asked.partitions; ++partition) {
    rd_kafka_consume_stop(topic, partition);
  }
  rd_kafka_queue_destroy(queue);
  return {seconds, static_cast<double>(total.checksum)};
}

std::vector<double> latency(rd_kafka_t* client, rd_kafka_topic_t* topic, const pass& asked,
                            std::vector<sample>& samples) {
  std::vector<timed_record> records(asked.count);
  // A thread of its own takes each report as soon as there is one.
  std::atomic<bool> is_sending = true;
  std::thread reporter([&] {
    while (is_sending) rd_kafka_poll(client, 100);
  });
  clock_type::time_point due = clock_type::now();
  for (std::size_t index = 0; index < asked.count; ++index) {
    due += interval;
    std::this_thread::sleep_until(due);
    sample& next = samples[index % samples.size()];
    records[index].sent_at = clock_type::now();
    if (rd_kafka_produce(topic, RD_KAFKA_PARTITION_UA, 0, next.value.data(), next.value.size(),
                         next.key.data(), next.key.size(), &records[index]) != 0) {
      require(rd_kafka_last_error());
    }
  }
  is_sending = false;
  reporter.join();
  require(rd_kafka_flush(client, patience_ms));

  std::vector<double> waits(records.size());
  std::ranges::transform(records, waits.begin(), &timed_record::wait);
  return waits;
}

}  // namespace

int main(int argc, char** argv) try {
  require(argc == 2, "usage: RECORDS_FILE < PASSES");
  std::vector<sample> samples = read_samples(argv[1]);
  while (const std::optional<pass> asked = next_pass()) {
    const double started = cpu_seconds();
    rd_kafka_t* client = make_client(*asked);
    rd_kafka_topic_t* topic = rd_kafka_topic_new(client, asked->topic.c_str(), nullptr);
    std::vector<double> numbers;
    if (asked->work == "produce") {
      numbers = produce(client, topic, *asked, samples, started);
    } else if (asked->work == "consume") {
      numbers = consume(client, topic, *asked, started);
    } else {
      numbers = latency(client, topic, *asked, samples);
    }
    rd_kafka_topic_destroy(topic);
    rd_kafka_destroy(client);
    print_answer(numbers);
  }
} catch (const std::exception& failure) {
  require(false, failure.what());
}
