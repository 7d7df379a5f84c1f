// The form that decodes into an arena.
#pragma once

#include <memory>
#include <memory_resource>
#include <string>
#include <vector>

#include <kwire/schema/forms.hpp>

namespace KWIRE_NAMESPACE {

/// The form of a message that owns through std::pmr containers. Give `decode` a memory resource,
/// and all that it allocates comes from there:
/// `decode<pmr_of<fetch_request>>(bytes, version, arena)`.
struct pmr_form : owning_form {
  using string = std::pmr::string;
  using bytes = std::pmr::string;
  using records = std::pmr::string;
  template <class T>
  using array = std::pmr::vector<T>;

  using arena = std::pmr::memory_resource;

  /// Makes an empty container again, with `memory` as its resource. The decoder needs this because
  /// messages are aggregates, which hand no allocator down, and a pmr container cannot be given
  /// another.
  template <class Container>
  static void move_to_arena(Container& container, arena& memory) noexcept {
    std::destroy_at(&container);
    std::construct_at(&container, typename Container::allocator_type(&memory));
  }
};

/// The message `T` in the form that decodes into an arena.
template <message_struct T>
using pmr_of = in_form<T, pmr_form>;

}  // namespace KWIRE_NAMESPACE
