// What lets a range-for loop walk a reader.
#pragma once

#include <cstddef>
#include <optional>

#include <kwire/record/batch.hpp>

namespace KWIRE_NAMESPACE::detail {

/// Calls `next()` until it gives nothing.
template <class Reader>
class batch_iterator {
 public:
  using value_type = batch_view;
  using difference_type = std::ptrdiff_t;

  constexpr explicit batch_iterator(Reader& source) : source_(&source), batch_(source.next()) {}

  constexpr const batch_view& operator*() const noexcept { return *batch_; }
  constexpr const batch_view* operator->() const noexcept { return &*batch_; }
  constexpr batch_iterator& operator++() {
    batch_ = source_->next();
    return *this;
  }
  constexpr void operator++(int) { ++*this; }
  constexpr bool operator==(std::default_sentinel_t /*end*/) const noexcept { return !batch_; }

 private:
  Reader* source_;
  std::optional<batch_view> batch_;
};

/// Has `advance` read each record in place. Going through the std::optional of `next()` makes GCC
/// copy the record twice, and the loop four times as slow.
template <class Reader>
class record_iterator {
 public:
  using value_type = record_view;
  using difference_type = std::ptrdiff_t;

  KWIRE_INLINE constexpr explicit record_iterator(Reader& source) : source_(&source) { ++*this; }

  constexpr const record_view& operator*() const noexcept { return record_; }
  constexpr const record_view* operator->() const noexcept { return &record_; }
  KWIRE_INLINE constexpr record_iterator& operator++() {
    has_record_ = advance(*source_, record_);
    return *this;
  }
  constexpr void operator++(int) { ++*this; }
  constexpr bool operator==(std::default_sentinel_t /*end*/) const noexcept { return !has_record_; }

  /// For a reader that wraps this one.
  KWIRE_INLINE static constexpr bool advance(Reader& source, record_view& record) {
    return source.advance(record);
  }

 private:
  Reader* source_;
  record_view record_;
  bool has_record_ = false;
};

}  // namespace KWIRE_NAMESPACE::detail
