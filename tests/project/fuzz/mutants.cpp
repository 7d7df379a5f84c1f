// Usage: mutants messages|batches SEED ROUNDS
// Prints damaged input, one on each line, with what kwire makes of it. `against-java` reads that.
#include <algorithm>
#include <iostream>
#include <random>

#include <kwire/schema/to_json.hpp>

#include "batches.hpp"
#include "bodies.hpp"
#include "record/describe.hpp"

namespace kwire::fuzz {
namespace {

class mutator {
 public:
  explicit mutator(std::uint32_t seed) : random_(seed) {}

  std::uint32_t below(std::size_t end) { return static_cast<std::uint32_t>(random_() % end); }

  /// One to three changes, none before `start`.
  void damage(std::string& bytes, std::size_t start = 0) {
    for (std::uint32_t left = below(4) == 0 ? 2 + below(2) : 1; left > 0; --left) {
      change(bytes, start + below(bytes.size() - start + 1));
    }
  }

 private:
  void change(std::string& bytes, std::size_t at) {
    using namespace std::string_view_literals;
    // What a length or a count must survive, as a varint and as a fixed number.
    constexpr std::string_view odd[] = {
        "\x80\0"sv,           "\x81\x80\x80\x80\x70"sv, "\xff\xff\xff\xff\x0f"sv,
        "\xff\xff\xff\xff"sv, "\x80\x80\x80\x80\x08"sv, "\xff\xff\xff\xff\x07"sv,
        "\x80\0\0\0"sv,       "\x7f\xff\xff\xff"sv,     "\x80\x80\x80\x80\x80\0"sv};
    const std::string_view number = odd[below(std::size(odd))];
    const auto old = static_cast<unsigned char>(at < bytes.size() ? bytes[at] : 0);
    const std::string repeated = bytes.substr(at, 1 + below(8));
    const std::pair<std::size_t, std::string> edits[] = {{1, choice(below(256))},
                                                         {1, choice(below(5))},
                                                         {1, choice(old ^ (1U << below(8)))},
                                                         {1, choice(old + 1U)},
                                                         {1, choice(old - 1U)},
                                                         {1, std::string(number)},
                                                         {number.size(), std::string(number)},
                                                         {0, repeated},
                                                         {1 + below(4), ""},
                                                         {below(4) == 0 ? bytes.size() : 0, ""}};
    const auto& [size, replacement] = edits[below(std::size(edits))];
    bytes.replace(at, size, replacement);
  }

  std::mt19937 random_;
};

std::string refusal(const error& cause) {
  return "refused " + cause.cause();
}

/// Whether a field's path ends in a tagged one.
bool is_tagged(const struct_info& info, std::string_view path) {
  const std::string_view name = path.substr(0, path.find_first_of(".["));
  const auto field = std::ranges::find(info.fields, name, &field_info::name);
  if (field == info.fields.end()) return false;
  const std::size_t dot = path.find('.');
  return dot == path.npos ? field->is_tagged() : is_tagged(*field->nested, path.substr(dot + 1));
}

/// A length that Java passes over, that of a known tag, is told apart from the others.
std::string refusal(const struct_info& info, const error& cause) {
  const bool is_of_tag = cause.cause().starts_with("length") && is_tagged(info, cause.field());
  return refusal(cause) + (is_of_tag ? " in a known tag" : "");
}

void print_message(const struct_info& info, api_version version, const std::string& body) {
  const result<std::size_t> size = check_encoded(info, body, version);
  std::cout << info.name << ' ' << version.value << ' ' << test::to_hex(body, "") << ' '
            << (size ? std::to_string(*size) + ' ' + json_of(info, version, body)
                     : refusal(info, size.error()))
            << '\n';
}

/// A message that ends in more falling tags than random damage would make.
std::string with_falling_tags(const struct_info& info, api_version version) {
  constexpr std::size_t count = detail::max_unordered_tags + 1;
  std::string body = repaired_body(info, version, "");
  body.back() = count;
  for (std::size_t tag = 100; tag > 100 - count; --tag) body += choice(tag) + choice(0);
  return body;
}

void print_messages(mutator& random, int rounds) {
  for (const struct_info* info : every_table()) {
    for (api_version version{info->versions.min}; info->versions.contains(version);
         ++version.value) {
      if (info->flexible_versions.contains(version)) {
        print_message(*info, version, with_falling_tags(*info, version));
      }
      for (int round = 0; round < rounds; ++round) {
        std::string body = sample_body(*info, version, random.below(UINT32_MAX));
        random.damage(body);
        if (round % 4 == 0) body = repaired_body(*info, version, body);
        print_message(*info, version, body);
      }
    }
  }
}

/// Swaps the stand-in codec of a sample for a real one, after damage to what it compresses.
std::string damaged_batch(mutator& random, std::int8_t magic, compression_type compression) {
  const bool is_compressed = compression != compression_type::none;
  std::string batch = sample_batch(magic, is_compressed ? copying_codec::type : compression, 5);
  if (!is_compressed && magic == 2 && random.below(2) == 0) batch = sample_transaction(5, true);
  const std::size_t header =
      magic == 2 ? batch_header_size : detail::legacy_layout::overhead(magic);
  const bool damages_inside = is_compressed && random.below(2) == 0;
  if (damages_inside) {
    random.damage(batch, header);
    repair_batches(batch);
  }
  if (is_compressed) {
    const codec_ref codecs = test::shared_codecs();
    byte_buffer packed(std::string_view(batch).substr(0, header));
    codecs.compress(compression, std::string_view(batch).substr(header), packed, magic).value();
    batch = packed.view();
    const std::size_t attributes =
        magic == 2 ? detail::batch_layout::attributes + 1 : detail::legacy_layout::attributes;
    batch[attributes] = static_cast<char>(compression);
    detail::store(&batch[detail::entry_layout::length], INT32_MAX);  // So that it takes the rest.
    repair_batches(batch, false);
  }
  if (!damages_inside) random.damage(batch);
  if (random.below(8) != 0) repair_batches(batch, false);
  return batch;
}

/// Lines are joined by `;`. Java would replace the bad bytes of a header's key, so that is marked.
std::string outcome_of_batches(bytes_view bytes) {
  byte_buffer scratch;
  bool has_bad_key = false;
  batch_reader batches(bytes);
  for (const batch_view& batch : batches) {
    const auto records = batch.records(test::shared_codecs(), scratch);
    if (!records) return refusal(records.error());
    for (const record_view& record : *records) {
      for (const record_header_view header : record.headers) has_bad_key |= !is_utf8(header.key);
    }
  }
  if (const result<> status = batches.status(); !status) return refusal(status.error());
  std::string text = test::describe_batches(bytes);
  std::replace(text.begin(), text.end(), '\n', ';');
  return (has_bad_key ? "bad-key " : "read ") + text;
}

void print_batches(mutator& random, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    const auto magic = static_cast<std::int8_t>(std::min(random.below(4), 2U));
    const auto codec = random.below(3) == 0 ? 0 : 1 + random.below(magic == 2 ? 4 : 3);
    const std::string batch = damaged_batch(random, magic, static_cast<compression_type>(codec));
    std::cout << test::to_hex(batch, "") << ' ' << outcome_of_batches(batch) << '\n';
  }
}

}  // namespace
}  // namespace kwire::fuzz

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  kwire::fuzz::mutator random(static_cast<std::uint32_t>(std::stoul(argv[2])));
  const bool wants_messages = std::string_view(argv[1]) == "messages";
  const auto print = wants_messages ? kwire::fuzz::print_messages : kwire::fuzz::print_batches;
  print(random, std::stoi(argv[3]));
  return std::cout.flush() ? 0 : 1;
}
