// Answers requests. It knows nothing of sockets.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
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
#include <kwire/messages/offset_for_leader_epoch.hpp>
#include <kwire/messages/produce.hpp>
#include <kwire/protocol/encode_frames.hpp>

#include "storage.hpp"

namespace broker {

/// A fetch that waits for records.
struct parked_fetch {
  struct entry {
    std::int64_t offset = 0;
    std::size_t room = 0;  ///< How many more bytes of its partition count.
  };

  std::string request;
  kwire::time_point deadline;
  std::map<partition*, entry> entries;
  std::size_t missing_bytes = 0;
};

/// The records of a response, which have to last until it is sent.
struct held_records {
  std::vector<kwire::log_slice> slices;  ///< Each keeps its file open.
  std::list<kwire::byte_buffer> copies;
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
  std::list<held_records> held;  ///< What `output` refers to.
  kwire::result<> status;        ///< After an error, the connection is to be closed.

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
  [[nodiscard]] std::size_t connection_count() const { return sessions_.size(); }
  void handle(session& client, kwire::bytes_view bytes);
  /// Call it when all of the client's output has been sent.
  void release_records(session& client);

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
  void answer(session&, const frame&, const kwire::list_offsets_request_view&);
  void answer(session&, const frame&, const kwire::offset_for_leader_epoch_request_view&);
  kwire::produce_response_partition append(partition&, kwire::bytes_view, kwire::api_version);

  // fetch.cpp
  void answer(session&, const frame&, const kwire::fetch_request_view&);
  std::optional<parked_fetch> try_fetch(session&, const kwire::fetch_request_view&, bool may_wait);
  void wake_watchers(partition& grown, std::size_t added_bytes);
  void finish_fetch(session& client);
  void unpark(session& client);

  const options& options_;
  storage storage_;
  kwire::group_coordinator coordinator_;
  std::vector<kwire::api_range> apis_;
  std::unordered_map<std::uint64_t, std::shared_ptr<session>> sessions_;
  std::uint64_t last_session_id_ = 0;
  std::set<std::pair<kwire::time_point, std::uint64_t>> fetch_deadlines_;
  std::set<std::uint64_t> due_fetches_;
  std::size_t held_files_ = 0;
  kwire::time_point next_cleaning_ = {};
  kwire::byte_buffer accepted_;
  kwire::byte_buffer scratch_;
};

}  // namespace broker
