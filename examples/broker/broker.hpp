// Answers requests. It knows nothing of sockets.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <kwire/core/gather_list.hpp>
#include <kwire/group/coordinator.hpp>
#include <kwire/messages/create_topics.hpp>
#include <kwire/messages/fetch.hpp>
#include <kwire/messages/find_coordinator.hpp>
#include <kwire/messages/init_producer_id.hpp>
#include <kwire/messages/list_offsets.hpp>
#include <kwire/messages/metadata.hpp>
#include <kwire/messages/produce.hpp>
#include <kwire/protocol/encode_frames.hpp>

#include "storage.hpp"

namespace broker {

/// A fetch that waits for records.
struct parked_fetch {
  std::string request;
  kwire::time_point deadline;
  std::vector<partition*> watched = {};
};

/// One client's connection. As in Kafka, its next request waits until this one is answered, which
/// keeps the responses in order.
struct session {
  std::uint64_t id = 0;
  std::string host;
  std::function<void()> wake;  ///< Called when a response comes late.

  std::optional<kwire::response_header> unanswered;
  std::optional<parked_fetch> fetch;
  kwire::gather_list output;
  std::vector<kwire::log_slice> slices;  ///< Keep open the files that `output` refers to.
  kwire::result<> status;                ///< After an error, the connection is to be closed.

  template <class Response>
  void respond(const Response& response) {
    const auto written = kwire::encode_response(output, *unanswered, response);
    if (!written) status = written.error();
    unanswered.reset();
  }
};

class node {
 public:
  explicit node(const options& chosen);

  void open(const std::shared_ptr<session>& client);
  void close(session& client);
  void handle(session& client, kwire::bytes_view bytes);

  /// Sends the responses that have become due. Call it after `handle`, and at `next_deadline`.
  void advance();
  [[nodiscard]] kwire::time_point next_deadline() const;
  void stop() { storage_.close(); }

 private:
  using frame = kwire::request_frame;

  // broker.cpp
  [[nodiscard]] kwire::coordinator_settings group_settings();
  void load_groups(const kwire::partition_log& log);
  void drain_coordinator(const session* asking);

  // cluster.cpp
  void answer(session&, const frame&, const kwire::metadata_request_view&);
  void answer(session&, const frame&, const kwire::create_topics_request_view&);
  void answer(session&, const frame&, const kwire::find_coordinator_request_view&);
  void answer(session&, const frame&, const kwire::init_producer_id_request_view&);
  kwire::metadata_response_topic look_up(const kwire::metadata_request_topic_view&, bool creates);

  // records.cpp
  void answer(session&, const frame&, const kwire::produce_request_view&);
  void answer(session&, const frame&, const kwire::fetch_request_view&);
  void answer(session&, const frame&, const kwire::list_offsets_request_view&);
  kwire::produce_response_partition append(partition&, kwire::bytes_view, kwire::api_version);
  bool try_fetch(session& client, const kwire::fetch_request_view& request, bool may_wait);
  void retry_fetch(session& client, kwire::time_point now);
  void unpark(session& client);
  void wake_watchers(const partition& grown);

  const options& options_;
  storage storage_;
  kwire::group_coordinator coordinator_;
  std::vector<kwire::api_range> apis_;
  std::unordered_map<std::uint64_t, std::shared_ptr<session>> sessions_;
  std::uint64_t last_session_id_ = 0;
  std::set<std::pair<kwire::time_point, std::uint64_t>> fetch_deadlines_;
  std::set<std::uint64_t> fetches_to_retry_;
  kwire::time_point next_cleaning_ = {};
  kwire::byte_buffer accepted_;
  kwire::byte_buffer scratch_;
};

}  // namespace broker
