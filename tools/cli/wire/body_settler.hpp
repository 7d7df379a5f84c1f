// For `encode`: sees to it that no key of a body is passed over in silence.
#pragma once

#include <functional>
#include <set>
#include <string>

#include <kwire/compression/all_codecs.hpp>
#include <kwire/messages/api_key.hpp>
#include <kwire/schema/field_info.hpp>

#include "wire/json_object.hpp"

namespace kwire::cli {

/// `encode_json` reads no `<field>Expanded`, and drops an ignorable field that the version lacks.
/// Here an expansion alone becomes its field's bytes, and one beside bytes is compared with them.
class body_settler {
 public:
  using note_taker = std::function<void(const std::string&)>;

  /// `note` is told of what is left out, once for each field.
  explicit body_settler(note_taker note) : note_(std::move(note)) {}

  /// Leaves `body` without expansions, or throws `line_failure`. Its other mistakes are left for
  /// `encode_json`. `bounds` apply to batches that are read, to be compared.
  void settle(nlohmann::json& body, const std::string& path, const struct_info& info, api_key api,
              api_version version, const limits& bounds);

 private:
  void settle_struct(nlohmann::json& object, const std::string& path, const struct_info& info);
  void settle_nested(nlohmann::json& value, const std::string& path, const field_info& field);
  void settle_expansion(nlohmann::json& object, const std::string& path, const field_info& field);
  void check_batches(const json_object& parent, const std::string& key, const field_info& field,
                     bytes_view bytes);
  void note_once(const field_info& field, const std::string& text);

  note_taker note_;
  all_codecs codecs_;
  std::set<const field_info*> noted_;
  api_key api_ = {};
  api_version version_ = {};
  limits bounds_;
};

}  // namespace kwire::cli
