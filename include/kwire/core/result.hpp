// A value or an error, with std::expected's member names.
#pragma once

#include <type_traits>
#include <utility>

#include <kwire/core/error.hpp>
#include <kwire/core/precondition.hpp>
#include <kwire/core/slot.hpp>

namespace kwire::inline v1 {

namespace detail {

/// Whether `->` on one may give a range that lives inside it.
template <class T>
inline constexpr bool lends_its_parts = std::is_aggregate_v<T>;

}  // namespace detail

/// True on success. Reading the side that it does not hold aborts; nothing throws.
template <class T = void, class Error = error>
class result;

template <class Error>
class [[nodiscard]] result<void, Error> {
 public:
  using value_type = void;
  using error_type = Error;

  // Not defaulted: `return {}` would then zero the unused error on every success.
  constexpr result() noexcept {}
  constexpr result(const Error& failure) : error_(std::in_place, failure) {}

  /// The error's `message()` keeps the path and the system's reason.
  template <detail::is_file_error FileError>
    requires std::is_same_v<Error, kwire::error>
  result(const FileError& failure) : error_(std::in_place, failure) {}

  [[nodiscard]] constexpr bool has_value() const noexcept { return !error_.has_value(); }
  constexpr explicit operator bool() const noexcept { return has_value(); }

  constexpr void value() const noexcept {
    if (error_) abort_with(*error_);
  }

  [[nodiscard]] constexpr const Error& error() const noexcept {
    detail::precondition(error_.has_value(), "the error of a successful result was read");
    return *error_;
  }

 private:
  [[noreturn]] KWIRE_COLD static void abort_with(const Error& failure) noexcept {
    std::string text = "the value of a failed result was read: ";
    text += failure.message();
    detail::precondition_failed(text.c_str());
  }

  detail::slot_for<Error> error_;
};

template <class T, class Error>
class [[nodiscard]] result {
 public:
  using value_type = T;
  using error_type = Error;

  template <class U = T>
    requires(std::is_convertible_v<U, T> && !std::is_base_of_v<result, std::remove_cvref_t<U>> &&
             !std::is_same_v<std::remove_cvref_t<U>, Error>)
  constexpr result(U&& success) : value_(std::in_place, std::forward<U>(success)) {}

  template <class... Args>
  constexpr explicit result(std::in_place_t /*tag*/, Args&&... args)
      : value_(std::in_place, std::forward<Args>(args)...) {}

  constexpr result(const Error& failure) : status_(failure) {}

  /// The error's `message()` keeps the path and the system's reason.
  template <detail::is_file_error FileError>
    requires(std::is_same_v<Error, kwire::error> && !std::is_convertible_v<FileError, T>)
  result(const FileError& failure) : status_(failure) {}

  [[nodiscard]] constexpr bool has_value() const noexcept { return status_.has_value(); }
  constexpr explicit operator bool() const noexcept { return has_value(); }

  constexpr T* operator->() & noexcept {
    status_.value();
    return &*value_;
  }
  constexpr const T* operator->() const& noexcept {
    status_.value();
    return &*value_;
  }
  constexpr T* operator->() && noexcept {
    static_assert(!detail::lends_its_parts<T>,
                  "a member of a temporary result could dangle, as in a range-for: "
                  "give the result a name, or write .value().member");
    return operator->();
  }

  // A temporary gives up its value, so that `for (auto x : *make())` does not dangle.
  constexpr T& operator*() & noexcept { return *operator->(); }
  constexpr const T& operator*() const& noexcept { return *operator->(); }
  constexpr T operator*() && { return std::move(*operator->()); }

  constexpr T& value() & noexcept { return **this; }
  constexpr const T& value() const& noexcept { return **this; }
  constexpr T value() && { return std::move(**this); }

  [[nodiscard]] constexpr T value_or(T fallback) const& {
    if (has_value()) return *value_;
    return fallback;
  }
  [[nodiscard]] constexpr T value_or(T fallback) && {
    if (has_value()) return std::move(*value_);
    return fallback;
  }

  [[nodiscard]] constexpr const Error& error() const noexcept { return status_.error(); }

 private:
  detail::slot_for<T> value_;
  result<void, Error> status_;
};

}  // namespace kwire::inline v1
