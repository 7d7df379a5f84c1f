// From the batches of `__cluster_metadata` to the metadata of the cluster.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <kwire/record/control.hpp>
#include <kwire/state/detail/metadata_changes.hpp>
#include <kwire/state/detail/replay.hpp>
#include <kwire/state/metadata_image.hpp>

namespace KWIRE_NAMESPACE {

/// Is shown the batches of a snapshot, and then those of the log from the offset in its name.
class metadata_replayer {
 public:
  /// Checks the CRC. A record that cannot be read, is of an unknown type or changes something that
  /// does not exist is an error, and is passed over; the batch's other records still count.
  result<> add(const batch_view& batch, codec_ref codecs = {}, const limits& bounds = {}) {
    return detail::replay_records(batch, codecs, scratch_, bounds, [&](const record_view& record) {
      return batch.is_control() ? add_control(record, bounds) : add_record(record, bounds);
    });
  }

  /// Without the records of a transaction that has not ended. `add` changes it.
  [[nodiscard]] const metadata_image& image() const& noexcept { return image_; }
  /// Gives the image away.
  [[nodiscard]] metadata_image image() && { return std::move(image_); }

  /// The offset at which a transaction began, if it has not ended.
  [[nodiscard]] std::optional<std::int64_t> transaction_first_offset() const noexcept {
    return transaction_start_;
  }

 private:
  /// Applies a record as the one of `Records` that has its type.
  template <class... Records>
  struct dispatch {
    static result<> apply(metadata_image& image, std::int16_t type, bytes_view value,
                          const limits& bounds) {
      result<> outcome = detail::unknown_record_type(type);
      const auto apply_if_same = [&]<class Record>(std::type_identity<Record> /*tag*/) {
        if constexpr (requires(detail::metadata_changes to, Record record) { to.apply(record); }) {
          if (type == record_type_of<Record>) outcome = apply_as<Record>(image, value, bounds);
        }
      };
      (apply_if_same(std::type_identity<Records>()), ...);
      return outcome;
    }
  };

  template <class Record>
  static result<> apply_as(metadata_image& image, bytes_view value, const limits& bounds) {
    const auto record = decode_versioned<Record>(value, bounds);
    if (!record) return record.error().in("value");
    return detail::metadata_changes(image).apply(*record);
  }

  result<> add_control(const record_view& record, const limits& bounds) {
    const result<control_type> type = read_control_type(record);
    if (!type) return type.error();
    const bytes_view value = record.value.value_or({});
    if (*type == control_type::kraft_voters) return apply_as<voters_record>(image_, value, bounds);
    if (*type != control_type::kraft_version) return {};
    return apply_as<kraft_version_record>(image_, value, bounds);
  }

  result<> add_record(const record_view& record, const limits& bounds) {
    const bytes_view value = record.value.value_or({});
    const result<std::int16_t> type = read_metadata_type(value);
    if (!type) return type.error().in("value");
    switch (*type) {
      case record_type_of<no_op_record>:
        return {};
      case record_type_of<begin_transaction_record>:
        return begin_transaction(record.offset);
      case record_type_of<end_transaction_record>:
        return end_transaction(true, bounds);
      case record_type_of<abort_transaction_record>:
        return end_transaction(false, bounds);
      default:
        if (!transaction_start_) return apply(*type, value, bounds);
        transaction_.emplace_back(*type, value);
        return {};
    }
  }

  result<> apply(std::int16_t type, bytes_view value, const limits& bounds) {
    return detail::cluster_metadata_structs<dispatch>::apply(image_, type, value, bounds);
  }

  result<> begin_transaction(std::int64_t offset) {
    transaction_.clear();
    const std::optional<std::int64_t> open = std::exchange(transaction_start_, offset);
    if (!open) return {};
    return error(errc::bad_value, "the transaction from offset {} has not ended", *open);
  }

  result<> end_transaction(bool is_commit, const limits& bounds) {
    if (!std::exchange(transaction_start_, std::nullopt)) {
      return error(errc::bad_value, "it ends a transaction, but none has begun");
    }
    const auto records = std::exchange(transaction_, {});
    result<> outcome;
    for (std::int64_t index = 0; is_commit && index < std::ssize(records); ++index) {
      const auto& [type, value] = records[static_cast<std::size_t>(index)];
      const result<> applied = apply(type, value, bounds);
      if (!applied && outcome) outcome = applied.error().in("transaction", index);
    }
    return outcome;
  }

  metadata_image image_;
  std::optional<std::int64_t> transaction_start_;
  std::vector<std::pair<std::int16_t, std::string>> transaction_;  // Types and values.
  byte_buffer scratch_;
};

}  // namespace KWIRE_NAMESPACE
