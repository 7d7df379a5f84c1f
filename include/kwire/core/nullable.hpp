// Null and empty, which Kafka tells apart, and the optional that views use.
#pragma once

#include <optional>
#include <type_traits>
#include <utility>

#include <kwire/core/detail/precondition.hpp>

namespace KWIRE_NAMESPACE {

/// The type of `kwire::empty`.
struct empty_t {
  explicit empty_t() = default;

  /// An optional that holds an empty string or array.
  template <class T>
  constexpr operator std::optional<T>() const {
    return std::optional<T>(std::in_place);
  }

  template <class T>
  friend constexpr bool operator==(const std::optional<T>& field, empty_t /*empty*/) noexcept {
    return field.has_value() && field->empty();
  }
};

/// Null, for a nullable field of any form. In Metadata, `.topics = kwire::null` asks for every
/// topic.
inline constexpr std::nullopt_t null = std::nullopt;
/// Present but empty, for a nullable field of any form. In Metadata, `.topics = kwire::empty` asks
/// for no topic.
inline constexpr empty_t empty{};

template <class T>
class nullable;

namespace detail {

template <class T>
inline constexpr bool is_optional = false;
template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;
template <class T>
inline constexpr bool is_optional<nullable<T>> = true;

template <class T>
concept plain_value = !is_optional<std::remove_cvref_t<T>> &&
                      !std::is_same_v<std::remove_cvref_t<T>, std::nullopt_t> &&
                      !std::is_same_v<std::remove_cvref_t<T>, empty_t>;

}  // namespace detail

/// An optional view, with std::optional's member names. std::optional itself would not do: it
/// converts from a temporary `std::optional<std::string>`, and then dangles. Reading a null one
/// through `*`, `->` or `value()` aborts.
template <class T>
class nullable {
 public:
  using value_type = T;

  constexpr nullable() noexcept = default;
  /// Null.
  constexpr nullable(std::nullopt_t /*null*/) noexcept {}
  /// Present, and empty.
  constexpr nullable(empty_t /*empty*/) noexcept : present_(true) {}
  /// Present, and empty.
  constexpr explicit nullable(std::in_place_t /*empty*/) noexcept : present_(true) {}

  /// Present, and borrowing from `value`, which must outlive it.
  template <detail::plain_value U = T>
    requires std::is_convertible_v<U, T>
  constexpr nullable(U&& value) noexcept : value_(std::forward<U>(value)), present_(true) {}

  /// The temporary would be gone before the view is used. Give it a name first. Inside a call that
  /// copies the bytes, such as `send`, `std::string_view(temporary)` is safe too.
  template <detail::plain_value U>
    requires(!std::is_convertible_v<U, T> && std::is_convertible_v<U&, T>)
  nullable(  // Name the temporary. Inside a call of send, std::string_view(temporary) is safe too.
      U&& temporary_that_would_dangle) = delete;

  /// Null if `other` is. Otherwise it borrows from what `other` holds.
  template <class Optional>
    requires(detail::is_optional<std::remove_cvref_t<Optional>> &&
             !std::is_same_v<std::remove_cvref_t<Optional>, nullable> &&
             std::is_convertible_v<decltype(*std::declval<Optional>()), T>)
  constexpr nullable(Optional&& other) noexcept
      : value_(other.has_value() ? T(*other) : T()), present_(other.has_value()) {}

  /// False if it is null.
  [[nodiscard]] constexpr bool has_value() const noexcept { return present_; }
  /// False if it is null; true even if it is empty.
  constexpr explicit operator bool() const noexcept { return present_; }

  /// Gives an owning copy, null or not: `std::optional<std::string> key = record.key;`.
  template <class U>
    requires std::is_constructible_v<U, const T&>
  constexpr operator std::optional<U>() const {
    if (!present_) return std::nullopt;
    return std::optional<U>(std::in_place, value_);
  }

  // A temporary gives its value by copy, so that `for (auto x : *make())` does not dangle.
  constexpr const T& operator*() const& noexcept { return *operator->(); }
  constexpr T& operator*() & noexcept { return *operator->(); }
  constexpr T operator*() const&& noexcept { return *operator->(); }

  constexpr const T* operator->() const& noexcept {
    detail::precondition(present_, "a null field was read");
    return &value_;
  }
  constexpr T* operator->() & noexcept {
    detail::precondition(present_, "a null field was read");
    return &value_;
  }
  void operator->() const&&  // It would dangle in a range-for. Write .value().member.
    requires std::is_aggregate_v<T>
  = delete;

  /// The view, which lasts as long as what it borrows. Aborts if it is null.
  [[nodiscard]] constexpr T value() const noexcept { return **this; }
  /// The view, or `fallback` if it is null.
  [[nodiscard]] constexpr T value_or(T fallback) const noexcept {
    // With `?:` GCC would choose between two addresses, and so keep the owner in memory.
    if (present_) return value_;
    return fallback;
  }

  /// Makes it null.
  constexpr void reset() noexcept { *this = nullable(); }
  /// Makes it present and empty, and returns the view that it then holds.
  constexpr T& emplace() noexcept {
    *this = nullable(empty);
    return value_;
  }

  friend constexpr bool operator==(const nullable& left, std::nullopt_t /*null*/) noexcept {
    return !left.present_;
  }
  friend constexpr bool operator==(const nullable& left, empty_t /*empty*/) noexcept {
    return left.present_ && left.value_.empty();
  }
  friend constexpr bool operator==(const nullable& left, const nullable& right) {
    return left.present_ == right.present_ && (!left.present_ || left.value_ == right.value_);
  }
  template <class U>
  friend constexpr bool operator==(const nullable& left, const std::optional<U>& right) {
    return left.present_ == right.has_value() && (!left.present_ || left.value_ == *right);
  }
  template <detail::plain_value U>
  friend constexpr bool operator==(const nullable& left, const U& right) {
    return left.present_ && left.value_ == right;
  }

 private:
  T value_{};
  bool present_ = false;
};

}  // namespace KWIRE_NAMESPACE
