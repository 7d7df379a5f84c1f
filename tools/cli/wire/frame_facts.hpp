// What a body of any API says about topics and errors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include <kwire/core/result.hpp>
#include <kwire/core/uuid.hpp>
#include <kwire/messages/error_code.hpp>
#include <kwire/schema/field_info.hpp>

namespace kwire::cli {

/// A frame or a body, of which a capture may have only the start.
struct captured_bytes {
  bytes_view start;
  std::size_t missing = 0;

  [[nodiscard]] bool is_cut() const { return missing > 0; }
  [[nodiscard]] std::size_t size() const { return start.size() + missing; }
};

/// The names that frames have given to topic ids so far.
class topic_names {
 public:
  void learn(const uuid& id, std::string_view name);
  /// Null if it is not known.
  [[nodiscard]] const std::string* find(const uuid& id) const;
  /// `topic` itself, unless it is the text of an id whose name is known.
  [[nodiscard]] std::string resolve(const std::string& topic) const;

 private:
  std::map<uuid, std::string> names_;
};

/// Of a part of a body.
struct part_facts {
  std::set<error_code> errors;
  std::uint64_t record_bytes = 0;  ///< As their lengths say, so also those after a cut.

  void add(const part_facts& other);
};

struct frame_facts {
  part_facts whole;
  part_facts outside_topics;
  std::map<std::string, part_facts> topics;  ///< By name, or by the text of an id that has none.
  std::map<uuid, std::string> named_ids;     ///< The ids that the body has in place of a name.
};

/// Checks a body as far as it is there. `names` learns from each struct that has a topic's name
/// and its id.
result<frame_facts> read_facts(const struct_info& info, api_version version, captured_bytes body,
                               topic_names& names);

}  // namespace kwire::cli
