// Kafka's bytes, cut short or altered: no form crashes, and all forms agree.
#include <random>

#include "messages/any_message.hpp"
#include "support/check.hpp"
#include "support/hex.hpp"

namespace kwire::test {
namespace {

/// A copy with nothing after it, not even a terminator, so that ASan sees any overrun.
class exact_copy {
 public:
  explicit exact_copy(std::string_view bytes)
      : bytes_(new char[bytes.size()]), size_(bytes.size()) {
    bytes.copy(bytes_.get(), size_);
  }

  [[nodiscard]] std::string_view bytes() const { return {bytes_.get(), size_}; }

 private:
  std::unique_ptr<char[]> bytes_;
  std::size_t size_;
};

bool is_placed_within(const error& fault, std::string_view bytes) {
  return fault.offset().has_value() && *fault.offset() <= bytes.size();
}

bool says_cut_short(const error& fault) {
  return fault.code() == errc::truncated || fault.code() == errc::bad_length ||
         fault.code() == errc::bad_count;
}

std::string mutated(std::string bytes, std::mt19937& random) {
  constexpr char telling[] = {0, 1, 2, 0x7f, '\x80', '\xff'};
  const std::size_t at = random() % bytes.size();
  switch (random() % 6) {
    case 0:
      return bytes.erase(at, 1);
    case 1:
      return bytes.insert(at, 1, telling[random() % std::size(telling)]);
    case 2:
      return bytes.replace(at, 1, "\xff\xff\xff\xff\x07");  // The highest count, as a varint.
    case 3:
      bytes[at] = telling[random() % std::size(telling)];
      return bytes;
    default:
      bytes[at] = static_cast<char>(bytes[at] ^ (1 << random() % 8));
      return bytes;
  }
}

/// Returns whether the bytes were accepted.
bool check_forms_agree(const subject& ours, std::string_view bytes, const kafka_case& original) {
  const api_version version = original.version;
  any_message owning(ours.owning());
  const decoded<> first = owning.decode(bytes, version);
  if (!first) CHECK(is_placed_within(first.error(), bytes));
  const std::string canonical = first ? ok(owning.encode(version)) : "";

  for (const form_functions& form : std::span(ours.forms).subspan(1)) {
    any_message message(form);
    const decoded<> outcome = message.decode(bytes, version);
    REQUIRE(outcome.has_value() == first.has_value());
    if (!outcome) {
      CHECK(outcome.error().message() == first.error().message());
      continue;
    }
    CHECK(outcome.spare_bytes() == first.spare_bytes());
    CHECK(form.equals_owning(message.get(), owning.get()));
    CHECK(ok(message.encode(version)) == canonical);

    // Most accepted mutations change one field, so this shows that `==` overlooks none.
    ok(message.decode(original.bytes, version));
    CHECK(form.equals_owning(message.get(), owning.get()) == (canonical == original.bytes));
  }
  return first.has_value();
}

TEST_SUITE("damage") {
  TEST_CASE("every strict prefix is refused, with an offset") {
    for (const auto& [release, kafka, ours] : pairings()) {
      std::vector<any_message> messages(ours.forms.begin(), ours.forms.end());
      for (const kafka_case& sample : kafka.cases) {
        for (std::size_t size = 0; size < sample.bytes.size(); ++size) {
          const exact_copy prefix({sample.bytes.data(), size});
          for (any_message& message : messages) {
            const decoded<> outcome = message.decode_into(prefix.bytes(), sample.version);
            if (!outcome && says_cut_short(outcome.error()) &&
                is_placed_within(outcome.error(), prefix.bytes()))
              continue;
            FAIL(sample.where, ", cut to ", size, " bytes, in the form ",
                 std::string_view(message.form().name), ": ",
                 (outcome ? "accepted" : outcome.error().message()));
          }
        }
      }
    }
  }

  TEST_CASE("a scan agrees with decode, and on each prefix delivers only what the whole gives") {
    std::mt19937 random(1);
    int prefixes = 0;
    for (const auto& [release, kafka, ours] : pairings()) {
      if (ours.trace == nullptr) continue;
      for (const kafka_case& sample : kafka.cases) {
        INFO(sample.where);
        const scan_check check(ours.trace, sample.bytes, sample.version);
        CHECK(check.find_difference_from_decode() == "");
        for (std::size_t size = 0; size < sample.bytes.size(); ++size, ++prefixes) {
          const std::string fault = check.find_fault_in_prefix(size);
          if (!fault.empty()) FAIL("cut to ", size, " bytes: ", fault);
        }
        for (int round = 0; round < 6 && !sample.bytes.empty(); ++round) {
          const exact_copy mutant(mutated(sample.bytes, random));
          INFO("mutated to ", to_hex(mutant.bytes()));
          const scan_check damaged(ours.trace, mutant.bytes(), sample.version);
          CHECK(damaged.find_difference_from_decode() == "");
          CHECK(damaged.find_fault_in_prefix(random() % (mutant.bytes().size() + 1)) == "");
        }
      }
    }
    CHECK(prefixes > 1000);
  }

  TEST_CASE("the forms agree on mutated bytes") {
    constexpr int mutations_per_case = 6;
    std::mt19937 random(1);
    int accepted = 0;
    int refused = 0;
    for (const auto& [release, kafka, ours] : pairings()) {
      for (const kafka_case& sample : kafka.cases) {
        for (int round = 0; round < mutations_per_case && !sample.bytes.empty(); ++round) {
          const exact_copy mutant(mutated(sample.bytes, random));
          INFO(sample.where, ", mutated to ", to_hex(mutant.bytes()));
          ++(check_forms_agree(ours, mutant.bytes(), sample) ? accepted : refused);
        }
      }
    }
    CHECK(accepted > refused / 4);
    CHECK(refused > accepted / 4);
  }
}

}  // namespace
}  // namespace kwire::test
