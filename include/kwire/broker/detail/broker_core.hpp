// The seam behind a request handler, so that its codecs can be compiled in one file only.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include <kwire/broker/broker_host.hpp>
#include <kwire/broker/broker_io.hpp>
#include <kwire/broker/settings.hpp>
#include <kwire/cluster/time.hpp>
#include <kwire/protocol/api_range.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Each call does what the one of that name in `request_handler` says.
class broker_core {
 public:
  broker_core() = default;
  broker_core(const broker_core&) = delete;
  broker_core& operator=(const broker_core&) = delete;
  virtual ~broker_core() = default;

  virtual void on_request(const request_source& source, bytes_view frame) = 0;
  virtual void on_closed(std::uint64_t token) = 0;
  virtual std::optional<broker_response> next_response() = 0;
  virtual std::optional<broker_call> next_call() = 0;
  virtual void on_answer(std::int32_t call_id, std::optional<bytes_view> frame) = 0;
  virtual void on_partition_changed(uuid topic, std::int32_t partition) = 0;
  virtual void on_topic_changed(std::string_view name, uuid id) = 0;
  [[nodiscard]] virtual time_point next_deadline() const noexcept = 0;
  virtual void advance(std::int64_t timestamp, time_point now) = 0;
  [[nodiscard]] virtual std::span<const api_range> apis() const noexcept = 0;
  virtual void limit_versions(api_key key, version_range versions) = 0;
  [[nodiscard]] virtual const std::optional<broker_error>& load_failure() const noexcept = 0;
};

/// A template, so that a file may have its definition or only link to it.
template <class = void>
std::unique_ptr<broker_core> make_broker_core(broker_host& host, broker_settings settings);

}  // namespace KWIRE_NAMESPACE::detail
