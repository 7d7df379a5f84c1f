// What can be done with a decoded message: other forms, other outputs, other versions, printing.
#include <algorithm>
#include <memory_resource>

#include <kwire/messages/alter_client_quotas.hpp>
#include <kwire/messages/fetch.hpp>
#include <kwire/schema/pmr.hpp>
#include <kwire/schema/print.hpp>
#include <kwire/schema/to_json.hpp>

#include "bodies.hpp"

namespace kwire::fuzz {
namespace {

/// Takes the list apart as a socket would that accepts `step` bytes at a time. A range of a file
/// stands for that range of `file`.
std::string drain(gather_list list, std::size_t step, std::string_view file) {
  const auto contents = [file](const payload_view& piece) -> std::string_view {
    if (!piece.in_file()) return piece.bytes();
    return file.substr(static_cast<std::size_t>(piece.file().offset), piece.size());
  };
  std::string at_once;
  list.for_each_piece([&](const payload_view& piece) { at_once += contents(piece); });
  std::string sent;
  while (!list.empty()) {
    const std::string_view part = contents(list.front()).substr(0, step);
    sent += part;
    list.consume(part.size());
  }
  require(sent == at_once, "short writes send the same bytes");
  return sent;
}

template <class View>
void check_outputs(const View& view, api_version version, std::uint8_t choices) {
  std::string bytes = "before";
  const result<std::size_t> size = encode(bytes, view, version);
  const result<std::size_t> measured = encoded_size(view, version);
  require(accepted(size, {}) == measured.has_value(), "measuring and encoding refuse the same");
  if (!size) return require(bytes == "before", "a refusal adds nothing");
  bytes.erase(0, 6);
  require(*size == bytes.size() && *measured == *size, "the size is exact");
  require(must(check_encoded(info_of<View>, bytes, version), "it is valid") == *size, "all of it");

  std::vector<char> exact(*size);
  must(encode(std::span(exact), view, version), "a span of that size is enough");
  require(std::ranges::equal(exact, bytes), "a span gets the same bytes");
  std::vector<char> too_short(choices % *size);
  require(!encode(std::span(too_short), view, version), "a shorter span is refused");

  gather_list list(choices / 16);
  must(encode(list, view, version), "a gather list takes it");
  require(drain(std::move(list), 1U + choices % 16U, {}) == bytes, "it gets the same bytes");
}

template <class Message>
void check_forms_of(bytes_view body, api_version version, std::uint8_t choices) {
  const auto view = decode<view_of<Message>>(body, version);
  if (!view) return;
  const Message owning = to_owning(*view);
  require(to_view(owning) == *view, "conversions keep the value");
  std::pmr::monotonic_buffer_resource arena;
  require(must(decode<pmr_of<Message>>(body, version, arena), "an arena takes it") == owning,
          "the arena's form has the same value");

  Message reused = owning;
  const limits bounds{.max_message_memory = choices * std::size_t{8}};
  const auto capped = decode_into(reused, body, version, bounds);
  require(accepted(capped, body) ? reused == owning : capped.error().code() == errc::limit_exceeded,
          "a limit refuses a message, or changes nothing");

  const std::string text = to_string(*view);
  require(std::ranges::all_of(text, [](char symbol) { return symbol >= ' ' && symbol <= '~'; }),
          "printing gives one line of ASCII");
  std::size_t payload = 0;
  for_each_value(owning, [&](const field_info& /*field*/, const std::string& value) {
    payload += value.size();
  });
  require(payload <= body.size(), "a message holds no more text than it came in");

  check_outputs(*view, version, choices);
  check_outputs(to_view(owning), api_version{static_cast<std::int16_t>(choices % 20)}, choices);
}

void check_records_in_file(bytes_view file, std::uint8_t choices) {
  const std::size_t start = choices % (file.size() + 1);
  fetch_response_partition_view partitions[] = {{.records = file.substr(start)}};
  const fetch_response_topic_view topics[] = {{.topic = "t", .partitions = partitions}};
  const fetch_response_view response{.responses = topics};
  std::string bytes;
  must(encode(bytes, response, api_version{12}), "records in memory can be sent");
  partitions[0].records = file_range{3, start, file.size() - start};
  gather_list list;
  must(encode(list, response, api_version{12}), "records in a file can be sent");
  require(drain(list, 1U + choices, file) == bytes, "both give the same bytes");
}

constexpr const struct_info* form_tables[] = {&info_of<fetch_response>,
                                              &info_of<alter_client_quotas_request>};

/// The high byte of the table's number makes the other choices.
void check_forms(bytes_view input) {
  const table_input chosen(form_tables, input);
  const auto check = chosen.index == 0 ? check_forms_of<fetch_response>
                                       : check_forms_of<alter_client_quotas_request>;
  const std::uint8_t choices = take_choice(input);
  check(chosen.rest, chosen.version, choices);
  check_records_in_file(chosen.rest, choices);
}

const registration forms_target({"forms", check_forms, [] { return table_seeds(form_tables, 4); },
                                 [](std::string& input) {
                                   repair_table_input(form_tables, input);
                                 }});

}  // namespace
}  // namespace kwire::fuzz
