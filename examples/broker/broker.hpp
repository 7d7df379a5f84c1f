// Joins the request handler to the storage and to the clients. It knows nothing of sockets.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <string>
#include <unordered_map>

#include <kwire/broker/request_handler.hpp>

#include "storage.hpp"

namespace broker {

/// One client's connection. As in Kafka, its next request waits until this one is answered, which
/// keeps the responses in order.
struct session {
  std::uint64_t id = 0;
  std::string host;
  std::function<void()> wake;  ///< Called when a response comes late.

  bool awaits_response = false;
  std::list<kwire::broker_response> output;
  kwire::result<> status;  ///< After an error, the connection is to be closed.

  void take(kwire::broker_response response);
};

class node {
 public:
  /// It throws if the directory cannot be served.
  explicit node(const options& chosen);
  node(const node&) = delete;
  node& operator=(const node&) = delete;
  ~node();

  void open(const std::shared_ptr<session>& client);
  void close(session& client);
  [[nodiscard]] std::size_t connection_count() const { return sessions_.size(); }
  void handle(session& client, kwire::bytes_view frame);

  /// Does what has become due. Call it after `handle`, and at `next_deadline`.
  void advance();
  [[nodiscard]] kwire::time_point next_deadline() const;
  void stop() { storage_.close(); }

 private:
  void pass_on_responses(const session* asking);

  storage storage_;
  kwire::request_handler handler_;
  std::unordered_map<std::uint64_t, std::shared_ptr<session>> sessions_;
  std::uint64_t last_session_id_ = 0;
  std::string reported_failure_;
};

}  // namespace broker
