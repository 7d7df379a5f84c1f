// The reverse of records_json.cpp.
#include "wire/expanded_batches.hpp"

#include <deque>
#include <map>
#include <vector>

#include <kwire/json/parse.hpp>
#include <kwire/record/batch_builder.hpp>
#include <kwire/record/batch_reader.hpp>

#include "common/records_json.hpp"

namespace kwire::cli {

namespace {

using difference = std::optional<std::string>;

/// Which values of a batch are held against its bytes.
enum class compared : bool { all, under_crc };

/// A CRC does not cover the base offset, from which all offsets count, or the leader's epoch.
bool is_compared(compared scope, std::string_view key) {
  const bool is_outside_crc = key == "baseOffset" || key == "lastOffset" || key == "offset" ||
                              key == "partitionLeaderEpoch";
  return scope == compared::all || !is_outside_crc;
}

/// The key, the value and the headers of a record, which its `view` borrows.
class record_contents {
 public:
  explicit record_contents(const json_object& record) {
    record.allow_only({"offset", "timestamp", "key", "value", "headers"});
    key_ = keep(record.bytes("key"));
    value_ = keep(record.bytes("value"));
    for (std::size_t i = 0; i < record.count("headers"); ++i) add(record.element("headers", i));
  }

  [[nodiscard]] record_view view() const {
    return {.key = key_, .value = value_, .headers = headers_};
  }

 private:
  void add(const json_object& header) {
    header.allow_only({"key", "keyBytes", "value"});
    const nullable<bytes_view> key = keep(header.text("key"));
    const nullable<bytes_view> exact = keep(header.bytes("keyBytes"));
    if (!key && !exact) throw line_failure(header.path(), R"(needs "key")");
    if (key && exact && *key != readable(*exact)) {
      throw line_failure(header.path_of("key"), "differs from keyBytes; remove one of the two");
    }
    headers_.push_back({exact ? *exact : *key, keep(header.bytes("value"))});
  }

  nullable<bytes_view> keep(std::optional<byte_buffer> bytes) {
    if (!bytes) return null;
    return kept_.emplace_back(*std::move(bytes)).view();
  }

  std::deque<byte_buffer> kept_;
  nullable<bytes_view> key_;
  nullable<bytes_view> value_;
  std::vector<record_header_view> headers_;
};

void check_batch_keys(const json_object& batch) {
  batch.allow_only({"baseOffset", "lastOffset", "count", "size", "magic", "crc", "compression",
                    "timestampType", "maxTimestamp", "partitionLeaderEpoch", "producerId",
                    "producerEpoch", "baseSequence", "isTransactional", "isControl",
                    "deleteHorizon", "records", "error", "partialBytes"});
}

compression_type read_compression(const json_object& batch) {
  const std::optional<byte_buffer> name = batch.text("compression");
  if (!name) return compression_type::none;
  using enum compression_type;
  for (const compression_type type : {none, gzip, snappy, lz4, zstd}) {
    if (name->view() == to_string(type)) return type;
  }
  throw line_failure(batch.path_of("compression"), "must be none, gzip, snappy, lz4 or zstd");
}

batch_options read_batch_options(const json_object& batch) {
  batch_options options{
      .base_offset = batch.integer<std::int64_t>("baseOffset"),
      .partition_leader_epoch = batch.integer<std::int32_t>("partitionLeaderEpoch").value_or(-1),
      .producer_id = batch.integer<std::int64_t>("producerId").value_or(-1),
      .producer_epoch = batch.integer<std::int16_t>("producerEpoch").value_or(-1),
      .base_sequence = batch.integer<std::int32_t>("baseSequence").value_or(-1),
      .is_transactional = batch.flag("isTransactional"),
      .is_control = batch.flag("isControl"),
      .delete_horizon = batch.integer<std::int64_t>("deleteHorizon"),
      .last_offset = batch.integer<std::int64_t>("lastOffset"),
      .max_timestamp = batch.integer<std::int64_t>("maxTimestamp")};
  const std::optional<byte_buffer> type = batch.text("timestampType");
  if (!type || type->view() == "CreateTime") return options;
  if (type->view() != "LogAppendTime" || !options.max_timestamp) {
    throw line_failure(batch.path_of("timestampType"),
                       "must be CreateTime, or LogAppendTime beside a maxTimestamp");
  }
  options.log_append_time = options.max_timestamp;
  return options;
}

void check_can_be_built(const json_object& batch) {
  check_batch_keys(batch);
  if (batch.find("error") != nullptr || batch.find("partialBytes") != nullptr) {
    throw line_failure(batch.path(), "was damaged or cut off, so only its bytes can stand for it");
  }
  if (batch.integer<std::int8_t>("magic").value_or(2) != 2) {
    throw line_failure(batch.path_of("magic"), "only a batch of magic 2 can be built");
  }
  const std::optional<std::int32_t> count = batch.integer<std::int32_t>("count");
  if (count && std::cmp_not_equal(*count, batch.count("records"))) {
    throw line_failure(batch.path_of("count"),
                       "is not the number of records; remove it and lastOffset, to have both "
                       "worked out");
  }
}

std::int64_t read_timestamp(const json_object& record, const batch_options& options) {
  const std::int64_t time =
      record.integer<std::int64_t>("timestamp").value_or(options.log_append_time.value_or(-1));
  if (options.log_append_time && time != *options.log_append_time) {
    throw line_failure(record.path_of("timestamp"), "must be maxTimestamp under LogAppendTime");
  }
  // Some producers state -1, and leave the greatest time for the broker to find.
  if (options.max_timestamp && *options.max_timestamp != -1 && time > *options.max_timestamp) {
    throw line_failure(record.path_of("timestamp"),
                       "is after maxTimestamp; remove that, to have it worked out");
  }
  return time;
}

void build_batch(byte_buffer& out, const json_object& batch, all_codecs& codecs) {
  check_can_be_built(batch);
  const batch_options options = read_batch_options(batch);
  const compression_type compression = read_compression(batch);
  batch_builder builder(out, options);
  for (std::size_t i = 0; i < batch.count("records"); ++i) {
    const json_object given = batch.element("records", i);
    const record_contents contents(given);
    record_view record = contents.view();
    record.offset = given.integer<std::int64_t>("offset").value_or(-1);
    record.timestamp = read_timestamp(given, options);
    builder.append(record);
  }
  value_at(batch.path(), builder.finish(codecs, compression));
}

/// jq 1.6 and JavaScript round what is above 2^53, which is no edit. Null is a member left out.
bool is_same_value(const nlohmann::json* given, const nlohmann::json& actual) {
  if (given == nullptr) return actual.is_null();
  if (!given->is_number() || !actual.is_number()) return *given == actual;
  return given->get<double>() == actual.get<double>();
}

difference header_difference(const json_object& given, const batch_view& batch, compared scope) {
  byte_buffer text;
  json_writer json(text);
  json.begin_object();
  write_batch_members(json, batch);
  json.end_object();
  const nlohmann::json actual = parse_json(text).value();
  for (const auto& [key, value] : actual.get_ref<const nlohmann::json::object_t&>()) {
    const nlohmann::json* stated = given.find(key);
    if (stated == nullptr || !is_compared(scope, key)) continue;
    if (!is_same_value(stated, value)) return given.path_of(key.c_str());
  }
  for (const char* key : {"count", "deleteHorizon", "partialBytes"}) {
    if (given.find(key) != nullptr && !actual.contains(key)) return given.path_of(key);
  }
  return std::nullopt;
}

difference record_difference(const json_object& given, const record_view& actual, compared scope) {
  const record_contents contents(given);
  const record_view stated = contents.view();
  if (stated.key != actual.key) return given.path_of("key");
  if (stated.value != actual.value) return given.path_of("value");
  if (stated.headers != actual.headers) return given.path_of("headers");
  for (const auto& [key, number] :
       {std::pair("offset", actual.offset), std::pair("timestamp", actual.timestamp)}) {
    if (given.find(key) == nullptr || !is_compared(scope, key)) continue;
    if (!is_same_value(given.find(key), number)) return given.path_of(key);
  }
  return std::nullopt;
}

difference batch_difference(const json_object& given, const batch_view& batch, compared scope,
                            all_codecs& codecs, const limits& bounds) {
  check_batch_keys(given);
  difference found = header_difference(given, batch, scope);
  // `decode` stopped there, perhaps at a limit, so the list of records may be short.
  const bool was_cut_short = given.find("error") != nullptr;
  const std::size_t count = given.count("records");
  if (found || (was_cut_short && count == 0)) return found;

  std::size_t index = 0;
  const auto compare = [&](const record_view& record) {
    if (index < count) {
      found = record_difference(given.element("records", index++), record, scope);
    } else if (!was_cut_short) {
      found = given.path_of("records");
    }
    return !found && (!was_cut_short || index < count);
  };
  byte_buffer scratch;
  const result<> walked = batch.for_each_record(compare, codecs, scratch, bounds);
  if (!found && (!walked || index < count)) return given.path_of("records");
  return found;
}

}  // namespace

byte_buffer expanded_batches::build() const {
  byte_buffer bytes;
  for (std::size_t i = 0; i < count_; ++i) build_batch(bytes, parent_.element(key_, i), codecs_);
  return bytes;
}

difference expanded_batches::find_difference(bytes_view bytes, const limits& bounds) const {
  batch_reader batches(bytes);
  std::size_t index = 0;
  for (const batch_view& batch : batches) {
    if (index == count_) return parent_.path_of(key_);
    const json_object given = parent_.element(key_, index++);
    difference found = batch_difference(given, batch, compared::all, codecs_, bounds);
    if (found) return found;
  }
  const bool has_tail = batches.position() < bytes.size();
  if (count_ != index + (has_tail ? 1 : 0)) return parent_.path_of(key_);
  if (!has_tail) return std::nullopt;
  const json_object tail = parent_.element(key_, index);
  if (tail.find("records") != nullptr) return tail.path();
  return std::nullopt;
}

difference expanded_batches::find_edit(bytes_view bytes, const limits& bounds) const {
  std::map<std::uint32_t, batch_view> sound;
  for (const batch_view& batch : batch_reader(bytes)) {
    if (batch.check_crc()) sound.emplace(batch.crc(), batch);
  }
  for (std::size_t i = 0; i < count_; ++i) {
    const json_object given = parent_.element(key_, i);
    const std::optional<std::uint32_t> crc = given.integer<std::uint32_t>("crc");
    // `decode` states the CRC of every batch whose records it lists.
    if (!crc && given.find("records") != nullptr) return find_difference(bytes, bounds);
    const auto same = crc ? sound.find(*crc) : sound.end();
    if (same == sound.end()) continue;
    difference found = batch_difference(given, same->second, compared::under_crc, codecs_, bounds);
    if (found) return found;
  }
  return std::nullopt;
}

}  // namespace kwire::cli
