// The values of an encoded message, to be looked up by field name at run time.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include <kwire/core/limits.hpp>
#include <kwire/core/nullable.hpp>
#include <kwire/core/result.hpp>
#include <kwire/schema/detail/wire_walker.hpp>

namespace KWIRE_NAMESPACE::detail {

/// An array is its elements, side by side, each with the array's field. Nulls are left out.
class value_tree : public wire_listener {
 public:
  static constexpr std::size_t root = 0;

  struct node {
    const field_info* field;  ///< Null for the root.
    bytes_view bytes;         ///< Empty for a struct.
    std::size_t parent;
    std::size_t end;  ///< One past its last descendant.
  };

  /// The tree borrows from `body`.
  result<> read(const struct_info& info, bytes_view body, api_version version,
                const limits& bounds) {
    max_nodes_ = bounds.max_message_memory / sizeof(node);
    wire_walker<value_tree> walker(body, version, info.flexible_versions.contains(version), *this);
    if (!walker.walk_struct(info)) return walker.failure();
    if (!is_full_) return {};
    return too_much_memory(bounds);
  }

  const node& operator[](std::size_t index) const noexcept { return nodes_[index]; }

  /// Calls `visit(index)` for each value directly in `parent` whose field has that name.
  void for_each_named(std::size_t parent, std::string_view name, const auto& visit) const {
    for (std::size_t child = parent + 1; child < nodes_[parent].end; child = nodes_[child].end) {
      if (nodes_[child].field->name == name) visit(child);
    }
  }

  /// Looks only before the first array, so that a search from each element takes constant time.
  [[nodiscard]] nullable<bytes_view> first_named(std::size_t parent,
                                                 std::string_view name) const noexcept {
    for (std::size_t child = parent + 1; child < nodes_[parent].end; child = nodes_[child].end) {
      if (nodes_[child].field->is_array) break;
      if (nodes_[child].field->name == name) return nodes_[child].bytes;
    }
    return null;
  }

  // The events of the walk.

  void begin_field(const field_info& field) noexcept { field_ = &field; }
  void value(const field_info& field, bytes_view bytes) { add(&field, bytes); }

  void begin_struct(const struct_info& /*info*/) {
    if (add(field_, {})) open_ = nodes_.size() - 1;
  }

  void end_struct(const struct_info& /*info*/) noexcept {
    if (is_full_) return;
    nodes_[open_].end = nodes_.size();
    field_ = nodes_[open_].field;  // For the next element of the same array.
    open_ = nodes_[open_].parent;
  }

 private:
  bool add(const field_info* field, bytes_view bytes) {
    is_full_ = nodes_.size() == max_nodes_;
    if (is_full_) return false;
    if (nodes_.size() == nodes_.capacity()) {
      const std::size_t doubled = 2 * nodes_.size() + 1;
      nodes_.reserve(doubled < max_nodes_ ? doubled : max_nodes_);
    }
    nodes_.push_back({field, bytes, open_, nodes_.size() + 1});
    return true;
  }

  std::vector<node> nodes_;
  const field_info* field_ = nullptr;
  std::size_t open_ = root;
  std::size_t max_nodes_ = 0;
  bool is_full_ = false;
};

}  // namespace KWIRE_NAMESPACE::detail
