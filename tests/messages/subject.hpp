// Every message type behind one interface, so that the tests themselves are compiled only once.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <kwire/schema/codec.hpp>

#include "support/scan_check.hpp"

namespace kwire::test {

class digester;
class filler;

/// What can be done with one message type in one form. `void*` is such a message.
struct form_functions {
  const char* name;
  void* (*create)();
  void (*destroy)(void*);
  decoded<> (*decode_into)(void*, std::string_view, api_version);
  result<std::size_t> (*encoded_size)(const void*, api_version);
  result<std::size_t> (*encode)(const void*, std::span<char>, api_version);

  // Unless a subject has every form, its owning form has only `digest` of these, and its view
  // only `equals_owning`.
  bool (*equals_owning)(const void*, const void* owning) = nullptr;
  void (*digest)(const void*, digester&) = nullptr;
  decoded<> (*decode)(void*, std::string_view, api_version) = nullptr;
};

struct subject {
  const struct_info* info;
  std::vector<form_functions> forms = {};  ///< Owning, view, and then arena if it has every form.
  void (*fill)(void* owning, filler&) = nullptr;
  void (*to_view)(const void* owning, void* view) = nullptr;
  void (*to_owning)(const void* view, void* owning) = nullptr;
  scan_check::tracer trace = nullptr;  ///< Only a share of the subjects is scanned.

  [[nodiscard]] const form_functions& owning() const { return forms[0]; }
  [[nodiscard]] const form_functions& view() const { return forms[1]; }
  [[nodiscard]] bool has_every_form() const { return to_view != nullptr; }
};

/// The shards call this before `main`.
void add_subject(const subject& added);

}  // namespace kwire::test
