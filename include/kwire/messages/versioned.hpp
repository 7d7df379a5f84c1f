// Messages that state their own version: the values of internal records, the consumer protocol's
// subscriptions and assignments, and KRaft's control records.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include <kwire/core/detail/reader.hpp>
#include <kwire/schema/decode.hpp>
#include <kwire/schema/encode.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {

/// Where a message's version stands, and how strictly Kafka reads it.
enum class versioning : std::uint8_t {
  prefix,           ///< 16 bits before the body.
  open_prefix,      ///< The same, but versions only add at the end, and bytes may end early.
  optional_prefix,  ///< The same again, and no bytes at all stand for the defaults.
  first_field,      ///< The message's own `version`.
  metadata_frame,   ///< Three varints before the body: 1, the record type and the version.
};

inline constexpr std::uint32_t metadata_frame_version = 1;

struct metadata_frame {
  std::int16_t type = 0;
  api_version version = {};
};

constexpr std::int16_t read_short_varint(reader& in, const char* field) noexcept {
  const std::size_t start = in.position();
  const auto number = in.varint<std::uint32_t>(field);
  if (number <= INT16_MAX) return static_cast<std::int16_t>(number);
  in.fail(error(errc::bad_value, "{} does not fit in 16 bits", number).at(start).in(field));
  return 0;
}

constexpr metadata_frame read_metadata_frame(reader& in) noexcept {
  const auto frame = in.varint<std::uint32_t>("frame_version");
  if (frame != metadata_frame_version) {
    in.fail(
        error(errc::unsupported_version, "version {} is unknown", frame).at(0).in("frame_version"));
  }
  const std::int16_t type = read_short_varint(in, "type");
  return {type, api_version{read_short_varint(in, "version")}};
}

constexpr error other_record_type(std::int16_t found, std::int16_t wanted) noexcept {
  return error(errc::bad_value, "the record has type {}, not {}", found, wanted).at(0);
}

constexpr bool is_open(versioning kind) noexcept {
  return kind == versioning::open_prefix || kind == versioning::optional_prefix;
}

/// Whether `bytes` are exactly the first few fields of a message. The rest keep their defaults.
template <class Message, auto... Member, std::size_t... I>
constexpr bool read_leading_fields(Message& message, std::string_view bytes, api_version version,
                                   const limits& bounds, member_list<Member...> /*members*/,
                                   std::index_sequence<I...> /*indexes*/) {
  using described = schema_of<Message>;
  constexpr const auto& layout = layout_of<&described::info, false>;
  if (bytes.empty() || !described::info.versions.contains(version)) return false;
  decode_context context{.memory_left = bounds.max_message_memory, .arena = nullptr};
  cursor<true> in{bytes.data(), bytes.data() + bytes.size(), &context, version.value};
  const bool is_sound =
      ((in.at == in.end || (in.has(layout.least_from[I] - layout.least_from[I + 1]) &&
                            field_reader<layout.shapes[I], form_of<Message>>::read(
                                in, message.*Member, described::fields[I], 0))) &&
       ...);
  return is_sound && in.at == in.end;
}

/// Leaves `in` at the start of the body.
template <class Schema>
constexpr api_version read_own_version(reader& in) noexcept {
  if constexpr (Schema::versioned == versioning::metadata_frame) {
    const metadata_frame frame = read_metadata_frame(in);
    if (frame.type != Schema::record_type) {
      in.fail(other_record_type(frame.type, Schema::record_type));
    }
    return frame.version;
  } else {
    const reader start = in;
    const api_version stated{in.fixed<std::int16_t>("version")};
    if (Schema::versioned == versioning::first_field && !in.failed()) in = start;
    const api_version highest{Schema::info.versions.max};
    return is_open(Schema::versioned) && stated > highest ? highest : stated;
  }
}

/// A few bytes before a message, for `encode_after`.
class short_prefix {
 public:
  constexpr void add_int16(std::int16_t number) noexcept { grow_to(store(bytes_ + size_, number)); }
  constexpr void add_varint(std::int16_t number) noexcept {
    grow_to(store_varint(bytes_ + size_, std::uint32_t{static_cast<std::uint16_t>(number)}));
  }

  [[nodiscard]] constexpr std::size_t size() const noexcept { return size_; }
  constexpr char* write(char* to, std::size_t /*total*/) const noexcept {
    return copy_bytes(to, {bytes_, size_});
  }

 private:
  constexpr void grow_to(const char* end) noexcept {
    size_ = static_cast<std::size_t>(end - bytes_);
  }

  char bytes_[9] = {};
  std::size_t size_ = 0;
};

}  // namespace detail

/// A message whose bytes state its version: the value of an internal record, a subscription, an
/// assignment or a KRaft control record.
template <class T>
concept versioned_message = message_struct<T> && requires { detail::schema_of<T>::versioned; };

/// What `decode` gives, and the version that the message was read as.
template <class Message>
class [[nodiscard]] versioned : public decoded<Message> {
 public:
  /// A failure.
  constexpr versioned(const error& failure) : decoded<Message>(failure) {}
  /// The outcome of decoding at version `read_as`.
  constexpr versioned(decoded<Message>&& message, api_version read_as)
      : decoded<Message>(std::move(message)), version_(read_as) {}

  /// The version that the message was read as. It means nothing after a failure.
  [[nodiscard]] constexpr api_version version() const noexcept { return version_; }

 private:
  api_version version_;
};

/// Decodes a message at the version that its bytes state. A view borrows from `bytes`, and it fails
/// as `decode` does. A subscription or an assignment of a later version is read as the highest
/// known one, and an assignment of no bytes has no partitions. Either may end after any whole
/// field, as those of some clients do, and the rest then have their defaults. All else is as strict
/// as Kafka: a metadata record must have the type of `Message`, and no spare bytes.
template <versioned_message Message>
constexpr versioned<Message> decode_versioned(detail::input_for<Message> bytes,
                                              const limits& bounds = {}) {
  using schema = detail::schema_of<Message>;
  if (schema::versioned == detail::versioning::optional_prefix && bytes.empty()) {
    return {decoded<Message>(std::in_place), api_version{0}};
  }
  detail::reader in(bytes);
  const api_version version = detail::read_own_version<schema>(in);
  if (in.failed()) return in.failure();

  decoded<Message> message = decode<Message>(in.rest(), version, bounds);
  if constexpr (detail::is_open(schema::versioned)) {
    if (!message) {
      decoded<Message> start(std::in_place);
      if (detail::read_leading_fields(*start, in.rest(), version, bounds,
                                      detail::members_of<Message>(),
                                      detail::indexes_of<Message>())) {
        return {std::move(start), version};
      }
    }
  }
  if (!message) return message.error().shifted_by(in.position());
  if (schema::versioned == detail::versioning::metadata_frame && message.spare_bytes() != 0) {
    return error(errc::bad_length, "{} bytes follow the record", message.spare_bytes())
        .at(bytes.size() - message.spare_bytes());
  }
  return {std::move(message), version};
}

/// Encodes the version and the message, and returns their size. It fails, and treats `out`, as
/// `encode` does. A control record whose `version` member differs from `version` gives
/// errc::bad_value.
template <byte_output Out, versioned_message Message>
constexpr result<std::size_t> encode_versioned(Out&& out, const Message& message,
                                               api_version version) {
  using schema = detail::schema_of<Message>;
  detail::short_prefix prefix;
  if constexpr (schema::versioned == detail::versioning::metadata_frame) {
    prefix.add_varint(detail::metadata_frame_version);
    prefix.add_varint(schema::record_type);
    prefix.add_varint(version.value);
  } else if constexpr (schema::versioned == detail::versioning::first_field) {
    if (message.version != version.value) {
      return error(errc::bad_value, "is {}, but version {} is being written", message.version,
                   version.value)
          .in("version");
    }
  } else {
    prefix.add_int16(version.value);
  }
  return detail::encode_after(out, prefix, message, version);
}

}  // namespace KWIRE_NAMESPACE
