// The arrays of the view form.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <type_traits>

#include <kwire/core/detail/precondition.hpp>
#include <kwire/schema/detail/checked_bytes.hpp>
#include <kwire/schema/detail/tag_section.hpp>
#include <kwire/schema/member_kinds.hpp>
#include <kwire/schema/message_traits.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {

template <class T>
concept tag_element = requires(T element) {
  element.tag;
  element.data;
} && !message_struct<T>;

/// Decodes the element at `at`, which has been checked, and returns the start of the next.
template <class T, class Into>
KWIRE_INLINE constexpr const char* read_lazily(const char* at, [[maybe_unused]] wire_facts facts,
                                               Into& element) noexcept {
  if constexpr (fixed_member<T>) {
    if constexpr (std::same_as<Into, T>) element = load_fixed<T>(at);
    return at + sizeof(T);
  } else if constexpr (tag_element<T>) {
    [[maybe_unused]] const raw_tag found = take_unknown_tag(at, facts.known_tags);
    if constexpr (std::same_as<Into, T>) element = {found.tag, found.data};
    return at;
  } else if constexpr (message_struct<T>) {
    return reader_from_codec_hpp<T>::read(at, facts, element);
  } else {
    const std::size_t size = take_checked_string_size(at, facts.flexible);
    if constexpr (std::same_as<Into, T>) element = T(bytes_view(at, size));
    return at + size;
  }
}

template <class Text>
bytes_view borrow(const Text& text) noexcept {
  return text;
}

template <class Range, class T>
concept range_for =
    !lazy_array<std::remove_cvref_t<Range>> && requires(Range& range) { std::size(range); } &&
    (std::same_as<element_of<Range>, T> ||
     (std::same_as<T, bytes_view> && byte_range<element_of<Range>>));

}  // namespace detail

/// Borrows its elements: from checked wire bytes, which it decodes as it is walked, or from a
/// contiguous range of the caller's. Elements are given by value, and walking cannot fail.
template <class T>
class array_view {
  union source {
    const char* wire;
    const T* elements;
    const void* others;  // Elements of another type, which `load_` converts.
  };
  using loader = T (*)(source, std::size_t);

 public:
  using value_type = T;
  class iterator;

  constexpr array_view() noexcept = default;

  /// Borrows a contiguous range, which must outlive the view. An array of strings may also borrow
  /// from a range of std::string or std::string_view.
  template <detail::range_for<T> Range>
    requires detail::outlives_call<Range>
  constexpr array_view(Range&& range) noexcept
      : array_view(over(std::data(range), std::size(range))) {}

  /// The temporary would be gone before the view is used. Give it a name first.
  template <detail::range_for<T> Range>
    requires(!detail::outlives_call<Range>)
  array_view(Range&& temporary_that_would_dangle) = delete;
  array_view(std::initializer_list<T> temporary_that_would_dangle) = delete;

  [[nodiscard]] constexpr std::size_t size() const noexcept { return size_; }
  [[nodiscard]] constexpr bool empty() const noexcept { return size_ == 0; }

  [[nodiscard]] KWIRE_INLINE constexpr iterator begin() const noexcept { return {*this, 0}; }
  [[nodiscard]] KWIRE_INLINE constexpr iterator end() const noexcept { return {*this, size_}; }

  /// The first element, which borrows what the array does. Aborts if the array is empty.
  [[nodiscard]] constexpr T front() const noexcept {
    detail::precondition(size_ > 0, "the front of an empty array was read");
    return *begin();
  }

  /// The element at `index`; aborts past the end. Only for numbers and ids: other elements are
  /// found by walking.
  constexpr T operator[](std::size_t index) const noexcept
    requires detail::fixed_member<T>
  {
    detail::precondition(index < size_, "an index is past the end of its array");
    if (load_ != nullptr) return load_(source_, index);
    return detail::load_fixed<T>(source_.wire + index * sizeof(T));
  }

  friend constexpr bool operator==(const array_view& left, const array_view& right) {
    if (left.size_ != right.size_) return false;
    auto other = right.begin();
    for (const T& element : left) {
      if (!(element == *other)) return false;
      ++other;
    }
    return true;
  }

 private:
  friend detail::array_access;

  constexpr array_view(const char* first, std::size_t count, detail::wire_facts facts) noexcept
      : source_{.wire = first}, size_(count), facts_(facts) {}

  template <auto Convert, class Other>
  static array_view converting(const Other* first, std::size_t count) noexcept {
    const loader load = [](source from, std::size_t index) -> T {
      return Convert(static_cast<const Other*>(from.others)[index]);
    };
    return array_view(source{.others = first}, load, count);
  }

  constexpr array_view(source first, loader load, std::size_t count) noexcept
      : source_(first), load_(load), size_(count) {}

  static constexpr array_view over(const T* first, std::size_t count) noexcept {
    const loader load = [](source from, std::size_t index) { return from.elements[index]; };
    return array_view(source{.elements = first}, load, count);
  }

  template <class Text>
  static array_view over(const Text* first, std::size_t count) noexcept {
    return converting<detail::borrow<Text>>(first, count);
  }

  source source_ = {.wire = nullptr};
  loader load_ = nullptr;  // Null over wire bytes.
  std::size_t size_ = 0;
  detail::wire_facts facts_;
};

/// Gives an array's elements by value. It stays valid after its array_view is gone, as long as the
/// elements do.
template <class T>
class array_view<T>::iterator {
 public:
  using value_type = T;
  using reference = T;
  using pointer = void;
  using difference_type = std::ptrdiff_t;
  using iterator_concept = std::forward_iterator_tag;
  using iterator_category = std::input_iterator_tag;

  constexpr iterator() noexcept = default;

  /// Decodes the element, which borrows what the array does. That also finds where the next one
  /// starts, which saves `++` a second walk.
  KWIRE_INLINE constexpr T operator*() noexcept {
    T element{};
    if (load_ == nullptr) [[likely]] {
      next_ = detail::read_lazily<T>(source_.wire, facts_, element);
    } else {
      const T loaded = load_(source_, index_);  // Apart, so that `element` can stay in registers.
      element = loaded;
    }
    knows_next_ = true;
    return element;
  }
  KWIRE_INLINE constexpr T operator*() const noexcept { return *iterator(*this); }
  void operator->() const = delete;  // It would dangle in a range-for. Write (*it).member.

  KWIRE_INLINE constexpr iterator& operator++() noexcept {
    ++index_;
    if (load_ == nullptr) source_.wire = knows_next_ ? next_ : skip(source_.wire, facts_);
    knows_next_ = false;
    return *this;
  }
  constexpr iterator operator++(int) noexcept {
    const iterator before = *this;
    ++*this;
    return before;
  }

  friend constexpr bool operator==(const iterator& left, const iterator& right) noexcept {
    return left.index_ == right.index_;
  }

 private:
  friend array_view;

  KWIRE_INLINE constexpr iterator(const array_view& array, std::size_t index) noexcept
      : source_(array.source_), load_(array.load_), index_(index), facts_(array.facts_) {}

  static constexpr const char* skip(const char* at, detail::wire_facts facts) noexcept {
    detail::ignored nothing;
    return detail::read_lazily<T>(at, facts, nothing);
  }

  source source_ = {.wire = nullptr};
  loader load_ = nullptr;
  std::size_t index_ = 0;
  detail::wire_facts facts_;
  const char* next_ = nullptr;
  bool knows_next_ = false;
};

}  // namespace KWIRE_NAMESPACE

template <class T>
inline constexpr bool std::ranges::enable_borrowed_range<kwire::array_view<T>> = true;
