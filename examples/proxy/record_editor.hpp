// Changes records as they pass. Put your own rules in `stamp` and `redact`.
#pragma once

#include <cstddef>
#include <deque>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <kwire/compression/all_codecs.hpp>
#include <kwire/record/batch_reader.hpp>
#include <kwire/record/rewrite.hpp>
#include <kwire/schema/visit.hpp>

namespace proxy {

/// An empty string turns its edit off.
struct record_edits {
  std::string stamp;   ///< Added to each produced record, as the header `proxy`.
  std::string secret;  ///< Replaced by asterisks in each fetched value.
};

/// Points each `records` field of a message at new bytes, which last until the next call.
/// `rewrite_batch` keeps offsets, producer fields and markers, and so transactions go on working.
class record_editor {
 public:
  record_editor(record_edits edits, const kwire::limits& bounds)
      : edits_(std::move(edits)), bounds_(bounds) {}

  [[nodiscard]] bool stamps() const { return !edits_.stamp.empty(); }
  [[nodiscard]] bool redacts() const { return !edits_.secret.empty(); }

  /// It must not drop a record: a broker refuses a produced batch whose offsets have a gap.
  template <class Request>
  kwire::result<> stamp(Request& request) {
    std::vector<kwire::record_header_view> headers;
    std::size_t size = 0;
    return edit_all(request, true, [&](kwire::record_view& record) {
      headers.assign(record.headers.begin(), record.headers.end());
      headers.push_back({.key = "proxy", .value = edits_.stamp});
      // The limit is for the whole request, or a small one could keep the only thread busy.
      size += record.key.value_or({}).size() + record.value.value_or({}).size();
      for (const auto& header : headers) {
        size += 2 + header.key.size() + header.value.value_or({}).size();
      }
      if (size > bounds_.max_decompressed_size)
        throw std::length_error("too much to stamp at once");
      record.headers = headers;
      return true;
    });
  }

  template <class Response>
  kwire::result<> redact(Response& response) {
    const std::string& secret = edits_.secret;
    std::string value;
    return edit_all(response, false, [&](kwire::record_view& record) {
      if (!record.value) return true;
      value = *record.value;
      for (auto at = value.find(secret); at != std::string::npos; at = value.find(secret, at)) {
        value.replace(at, secret.size(), secret.size(), '*');
        at += secret.size();
      }
      record.value = value;
      return true;
    });
  }

 private:
  /// A fetch may end in the start of a batch. That is left out, since it cannot be edited.
  template <class Message, class Edit>
  kwire::result<> edit_all(Message& message, bool must_be_whole, const Edit& edit) {
    // A consumer asks again for what a Fetch leaves out. In a ShareFetch, it would skip it.
    constexpr bool may_stop_early = kwire::key_of<Message> == kwire::api_key::fetch;
    edited_.clear();
    std::size_t total = 0;
    std::size_t decompressed = 0;
    kwire::result<> status;
    const auto edit_field = [&](kwire::bytes_view& records) -> kwire::result<> {
      kwire::byte_buffer& out = edited_.emplace_back();
      kwire::batch_reader batches(records);
      for (const kwire::batch_view& batch : batches) {
        // The limit is for the whole message, or a small one could keep the only thread busy.
        if (decompressed > bounds_.max_decompressed_size) {
          if (may_stop_early) break;
          return kwire::error(kwire::errc::limit_exceeded, "too much to decompress at once");
        }
        scratch_.clear();
        const auto added = kwire::rewrite_batch(out, batch, edit, {}, codecs_, scratch_, bounds_);
        if (!added) return added.error();
        decompressed += scratch_.size();
        total += added->size();
        if (total > bounds_.max_frame_size) {
          return kwire::error(kwire::errc::limit_exceeded, "the edited records overfill a frame");
        }
      }
      if (must_be_whole && !batches.partial_tail().empty()) {
        return kwire::error(kwire::errc::bad_length, "a produced batch is cut off");
      }
      records = out.view();
      return batches.status();
    };
    kwire::for_each_value(message, [&](const kwire::field_info& field, kwire::bytes_view& bytes) {
      if (status && field.type == kwire::field_type::records) status = edit_field(bytes);
    });
    return status;
  }

  record_edits edits_;
  kwire::limits bounds_;
  kwire::all_codecs codecs_;
  kwire::byte_buffer scratch_;
  std::deque<kwire::byte_buffer> edited_;
};

}  // namespace proxy
