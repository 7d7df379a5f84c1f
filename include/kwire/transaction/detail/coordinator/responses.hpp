// Responses that may have to wait for a write.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <variant>
#include <vector>

#include <kwire/transaction/coordinator_types.hpp>

namespace KWIRE_NAMESPACE::detail {

/// How a request to change a transaction went.
struct change_outcome {
  error_code code = error_code::none;
  std::int64_t producer_id = -1;
  std::int16_t epoch = -1;
};

/// A response that is sent when the last of its parts is filled in. Only AddPartitionsToTxn from v4
/// has several: one for each transaction.
class awaited_response {
 public:
  template <class Response>
  awaited_response(const coordinator_caller& caller, Response blank, std::size_t parts)
      : response_{caller.token, std::move(blank)}, version_(caller.version), open_parts_(parts) {}

  [[nodiscard]] bool is_ready() const noexcept { return open_parts_ == 0; }
  [[nodiscard]] transaction_coordinator_response take() noexcept { return std::move(response_); }

  /// A partition that has an error already keeps it.
  void fill(std::size_t part, const change_outcome& outcome) {
    --open_parts_;
    auto* const message = &response_.message;
    if (auto* const init = std::get_if<init_producer_id_response>(message)) {
      init->error_code = as_known_from(api_version{4}, outcome.code);
      init->producer_id = outcome.producer_id;
      init->producer_epoch = outcome.epoch;
      return;
    }
    const error_code code = as_known_from(api_version{2}, outcome.code);
    if (auto* const end = std::get_if<end_txn_response>(message)) {
      *end = {
          .error_code = code, .producer_id = outcome.producer_id, .producer_epoch = outcome.epoch};
    } else if (auto* const offsets = std::get_if<add_offsets_to_txn_response>(message)) {
      offsets->error_code = code;
    } else {
      for (auto& topic : topics(part)) {
        for (auto& partition : topic.results_by_partition) {
          if (partition.partition_error_code == error_code::none) {
            partition.partition_error_code = code;
          }
        }
      }
    }
  }

  /// Of a response to AddPartitionsToTxn.
  [[nodiscard]] std::vector<add_partitions_to_txn_response_topic_result>& topics(std::size_t part) {
    auto& added = *std::get_if<add_partitions_to_txn_response>(&response_.message);
    return added.results_by_transaction.empty() ? added.results_by_topic_v3_and_below
                                                : added.results_by_transaction[part].topic_results;
  }

 private:
  /// PRODUCER_FENCED is younger than these APIs.
  [[nodiscard]] error_code as_known_from(api_version first, error_code code) const noexcept {
    const bool is_unknown = code == error_code::producer_fenced && version_ < first;
    return is_unknown ? error_code::invalid_producer_epoch : code;
  }

  transaction_coordinator_response response_;
  api_version version_;
  std::size_t open_parts_;
};

/// Who waits for a change. It has no response if the coordinator acts on its own.
struct change_asker {
  std::shared_ptr<awaited_response> response = {};
  std::size_t part = 0;
};

template <class Response>
change_asker asker_for(const coordinator_caller& caller, Response blank, std::size_t parts = 1) {
  return {std::make_shared<awaited_response>(caller, std::move(blank), parts)};
}

}  // namespace KWIRE_NAMESPACE::detail
