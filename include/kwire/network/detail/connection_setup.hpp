// What a connection goes through before it carries requests: versions, SASL, and a look at which
// cluster has answered.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <kwire/cluster/metadata_cache.hpp>
#include <kwire/messages/metadata.hpp>
#include <kwire/network/detail/sasl_session.hpp>
#include <kwire/network/settings.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Every version that can be decoded. Each part narrows them to its own.
inline std::vector<api_range> every_api(std::int16_t api_versions_version) {
  std::vector<api_range> apis{{api_key::api_versions, 0, api_versions_version}};
  for (const api_info& api : known_apis) {
    if (api.key != api_key::api_versions) apis.emplace_back(api.key, api.versions);
  }
  return apis;
}

class connection_setup {
 public:
  using outcome = result<void, client_error>;

  enum class stage : std::uint8_t { connecting, negotiating, authenticating, checking, ready };

  /// `cluster_id` is that of the cluster which the client has spoken to so far.
  connection_setup(const network_settings& settings, broker_info broker,
                   std::optional<std::string> cluster_id)
      : settings_(&settings), broker_(std::move(broker)), cluster_id_(std::move(cluster_id)) {}

  [[nodiscard]] stage current() const noexcept { return stage_; }
  [[nodiscard]] const broker_info& broker() const noexcept { return broker_; }
  [[nodiscard]] const sasl_session& sasl() const noexcept { return sasl_; }

  /// When the SASL session has to be renewed. No other request may be sent from then on.
  [[nodiscard]] time_point renew_at() const noexcept { return renew_at_; }

  /// ApiVersions names a cluster and a node together, or neither.
  [[nodiscard]] connection_settings protocol_settings() const {
    connection_settings wanted{.client_id = settings_->client_id, .limits = settings_->limits};
    if (cluster_id_ && broker_.id >= 0) {
      wanted.cluster_id = cluster_id_;
      wanted.node_id = broker_.id;
    }
    return wanted;
  }

  void on_connected() noexcept { stage_ = stage::negotiating; }

  /// Call it once versions are agreed, and again at `renew_at` when nothing is in flight.
  outcome authenticate(client_connection& connection) {
    if (settings_->sasl.name.empty()) return check_cluster(connection);
    sasl_peer peer{broker_.host, broker_.port, settings_->wake};
    if (!peer.wake) peer.wake = [] {};
    stage_ = stage::authenticating;
    renew_at_ = never;
    sasl_ = {};
    return sasl_.begin(settings_->sasl, peer, connection);
  }

  outcome on_response(const response_frame& frame, client_connection& connection, time_point now) {
    if (stage_ == stage::checking) return take_cluster_id(frame);
    if (outcome taken = sasl_.on_response(frame, connection, now); !taken) return taken;
    return after_sasl_step(connection, now);
  }

  /// Lets a mechanism that waits go on.
  outcome resume(client_connection& connection, time_point now) {
    if (stage_ != stage::authenticating) return {};
    if (outcome resumed = sasl_.resume(connection, now); !resumed) return resumed;
    return after_sasl_step(connection, now);
  }

 private:
  outcome after_sasl_step(client_connection& connection, time_point now) {
    if (!sasl_.is_done()) return {};
    renew_at_ = sasl_.renew_at(now);
    return check_cluster(connection);
  }

  /// Few brokers check the id in ApiVersions, and a Produce to another cluster cannot be undone.
  outcome check_cluster(client_connection& connection) {
    const auto version = choose_version(connection.versions(), {api_key::metadata, 2, 13});
    if (!cluster_id_ || !version) {
      stage_ = stage::ready;
      return {};
    }
    stage_ = stage::checking;
    const auto sent = connection.send(metadata_request{}, *version);
    if (!sent) return bad_exchange(api_key::metadata, sent.error());
    return {};
  }

  outcome take_cluster_id(const response_frame& frame) {
    const auto answer = decode_body<metadata_response_view>(frame);
    if (!answer) return bad_exchange(api_key::metadata, answer.error());
    const std::string_view found = text_of(answer->cluster_id);
    if (!found.empty() && found != *cluster_id_) return wrong_cluster(found, *cluster_id_);
    cluster_id_.reset();  // A renewed session needs no second look.
    stage_ = stage::ready;
    return {};
  }

  const network_settings* settings_;
  broker_info broker_;
  std::optional<std::string> cluster_id_;
  sasl_session sasl_;
  time_point renew_at_ = never;
  stage stage_ = stage::connecting;
};

}  // namespace KWIRE_NAMESPACE::detail
