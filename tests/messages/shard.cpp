// Instantiates the codec for every KWIRE_SHARDS-th API, starting at the key KWIRE_SHARD.
// This is the costliest code of the project to compile: add to it sparingly.
#include <initializer_list>
#include <memory_resource>
#include <new>
#include <utility>

#include <kwire/messages/all.hpp>
#include <kwire/schema/pmr.hpp>

#include "messages/digest.hpp"
#include "messages/filler.hpp"
#include "messages/subject.hpp"
#include "support/all_records.hpp"

namespace kwire::test {
namespace {

/// Any allocation that bypasses the arena throws. The arena is the heap, where ASan can see.
template <class Message>
decoded<Message> decode_in_arena(std::string_view bytes, api_version version) {
  auto* usual = std::pmr::set_default_resource(std::pmr::null_memory_resource());
  auto outcome = decode<Message>(bytes, version, *std::pmr::new_delete_resource());
  std::pmr::set_default_resource(usual);
  return outcome;
}

template <class Message>
struct erased {
  static Message& of(void* message) { return *static_cast<Message*>(message); }
  static const Message& of(const void* message) { return *static_cast<const Message*>(message); }

  static void* create() { return new Message; }
  static void destroy(void* message) { delete static_cast<Message*>(message); }

  /// Not an assignment, which would copy out of an arena.
  static void replace(void* message, Message&& value) {
    of(message).~Message();
    new (message) Message(std::move(value));
  }

  static decoded<> keep(void* message, decoded<Message>&& outcome) {
    if (!outcome) return outcome.error();
    replace(message, std::move(*outcome));
    decoded<> success;
    kwire::detail::decoded_access::spare_bytes(success) = outcome.spare_bytes();
    return success;
  }

  static decoded<> decode(void* message, std::string_view bytes, api_version version) {
    if constexpr (std::is_same_v<form_of<Message>, pmr_form>) {
      return keep(message, decode_in_arena<Message>(bytes, version));
    } else {
      return keep(message, kwire::decode<Message>(bytes, version));
    }
  }

  static decoded<> decode_into(void* message, std::string_view bytes, api_version version) {
    return kwire::decode_into(of(message), bytes, version);
  }

  static result<std::size_t> encoded_size(const void* message, api_version version) {
    return kwire::encoded_size(of(message), version);
  }

  static result<std::size_t> encode(const void* message, std::span<char> out, api_version version) {
    return kwire::encode(out, of(message), version);
  }

  static bool equals_owning(const void* message, const void* owning) {
    return of(message) == erased<owning_of<Message>>::of(owning);
  }

  static void digest(const void* message, digester& sum) { sum.add_fields(of(message)); }

  static form_functions basics(const char* name) {
    return {name, create, destroy, decode_into, encoded_size, encode};
  }

  static form_functions everything(const char* name) {
    return {name,   create,        destroy, decode_into, encoded_size,
            encode, equals_owning, digest,  decode};
  }
};

/// Between them these have every kind of field. All that for every API would triple the build.
constexpr bool has_every_form(api_key key) {
#if defined(KWIRE_SAMPLE)
  if (key == api_key::fetch) return false;
#endif
  for (const api_key chosen : {api_key::produce, api_key::fetch, api_key::metadata,
                               api_key::join_group, api_key::alter_client_quotas,
                               api_key::broker_heartbeat, api_key::consumer_group_heartbeat}) {
    if (key == chosen) return true;
  }
  return KWIRE_EVERY_FORM;
}

/// Records, tagged structs and arrays, a nullable struct, and arrays of numbers and strings.
template <class Message>
constexpr bool is_scanned = KWIRE_EVERY_FORM || std::is_same_v<Message, fetch_response> ||
                            std::is_same_v<Message, consumer_group_heartbeat_request> ||
                            std::is_same_v<Message, consumer_group_heartbeat_response>;

template <class Message, bool EveryForm>
void add_message() {
  using owning = erased<Message>;
  using view = erased<view_of<Message>>;
  subject added{.info = &info_of<Message>};
  added.fill = [](void* message, filler& values) { values.fill_fields(owning::of(message)); };
  if constexpr (EveryForm) {
    added.forms = {owning::everything("owning"), view::everything("view"),
                   erased<pmr_of<Message>>::everything("arena")};
    added.to_view = [](const void* from, void* to) {
      view::replace(to, to_view(owning::of(from)));
    };
    added.to_owning = [](const void* from, void* to) {
      owning::replace(to, to_owning(view::of(from)));
    };
  } else {
    added.forms = {owning::basics("owning"), view::basics("view")};
    added.forms[0].digest = owning::digest;
    added.forms[1].equals_owning = view::equals_owning;
  }
  if constexpr (is_scanned<Message>) added.trace = trace_of<Message>;
  add_subject(added);
}

template <class Request>
void add_if_in_shard() {
  if constexpr (static_cast<int>(key_of<Request>) % KWIRE_SHARDS == KWIRE_SHARD) {
    add_message<Request, has_every_form(key_of<Request>)>();
    add_message<response_to<Request>, has_every_form(key_of<Request>)>();
  }
}

template <class... Request>
struct registration {
  registration() { (add_if_in_shard<Request>(), ...); }
};

/// Only some records have a number, so the length of the name spreads them over the shards.
template <class Record>
void add_record_if_in_shard() {
  if constexpr (info_of<Record>.name.size() % KWIRE_SHARDS == KWIRE_SHARD) {
    add_message<Record, KWIRE_EVERY_FORM>();
  }
}

template <class... Record>
struct record_registration {
  record_registration() { (add_record_if_in_shard<Record>(), ...); }
};

#if defined(KWIRE_SAMPLE)
// For the portability program: a few messages with many kinds of field between them.
const registration<fetch_request, alter_client_quotas_request> registered;
const record_registration<offset_commit_value, voters_record> registered_records;
#else
const all_requests<registration> registered;
[[maybe_unused]] const bool registered_records = for_all_records<record_registration>();
#endif

}  // namespace
}  // namespace kwire::test
