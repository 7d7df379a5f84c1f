// A value or an error, with std::expected's member names.
#pragma once

#include <type_traits>
#include <utility>

#include <kwire/core/detail/precondition.hpp>
#include <kwire/core/detail/result_chain.hpp>
#include <kwire/core/detail/slot.hpp>
#include <kwire/core/error.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {

/// Whether `->` on one may give a range that lives inside it.
template <class T>
inline constexpr bool lends_its_parts = std::is_aggregate_v<T>;

}  // namespace detail

template <class T = void, class Error = error>
class result;

/// Success, or an error. It is true on success. Reading the side that it does not hold aborts;
/// nothing throws.
template <class Error>
class [[nodiscard]] result<void, Error> {
 public:
  using value_type = void;
  using error_type = Error;

  // Not defaulted: `return {}` would then zero the unused error on every success.
  /// Success.
  constexpr result() noexcept {}
  /// A failure.
  constexpr result(const Error& failure) : error_(std::in_place, failure) {}

  /// A failure whose `message()` keeps the file's path and the system's reason.
  template <detail::is_file_error FileError>
    requires std::is_same_v<Error, kwire::error>
  result(const FileError& failure) : error_(std::in_place, failure) {}

  /// True on success.
  [[nodiscard]] constexpr bool has_value() const noexcept { return !error_.has_value(); }
  /// True on success.
  constexpr explicit operator bool() const noexcept { return has_value(); }

  /// Aborts, with the error's message, after a failure.
  constexpr void value() const noexcept {
    if (error_) abort_with(*error_);
  }

  /// The error, which lives as long as this result. Aborts on success.
  [[nodiscard]] constexpr const Error& error() const noexcept {
    detail::precondition(error_.has_value(), "the error of a successful result was read");
    return *error_;
  }

  /// On success, what `step()` returns: a result with this error type. Otherwise the error.
  template <class Step>
  constexpr auto and_then(Step&& step) & {
    return detail::result_chain::and_then(*this, std::forward<Step>(step));
  }
  /// On success, what `step()` returns: a result with this error type. Otherwise the error.
  template <class Step>
  constexpr auto and_then(Step&& step) const& {
    return detail::result_chain::and_then(*this, std::forward<Step>(step));
  }
  /// On success, what `step()` returns: a result with this error type. Otherwise the error.
  template <class Step>
  constexpr auto and_then(Step&& step) && {
    return detail::result_chain::and_then(std::move(*this), std::forward<Step>(step));
  }
  /// On success, what `step()` returns: a result with this error type. Otherwise the error.
  template <class Step>
  constexpr auto and_then(Step&& step) const&& {
    return detail::result_chain::and_then(std::move(*this), std::forward<Step>(step));
  }

  /// On success, a result that holds what `step()` returns, if anything. Otherwise the error.
  template <class Step>
  constexpr auto transform(Step&& step) & {
    return detail::result_chain::transform(*this, std::forward<Step>(step));
  }
  /// On success, a result that holds what `step()` returns, if anything. Otherwise the error.
  template <class Step>
  constexpr auto transform(Step&& step) const& {
    return detail::result_chain::transform(*this, std::forward<Step>(step));
  }
  /// On success, a result that holds what `step()` returns, if anything. Otherwise the error.
  template <class Step>
  constexpr auto transform(Step&& step) && {
    return detail::result_chain::transform(std::move(*this), std::forward<Step>(step));
  }
  /// On success, a result that holds what `step()` returns, if anything. Otherwise the error.
  template <class Step>
  constexpr auto transform(Step&& step) const&& {
    return detail::result_chain::transform(std::move(*this), std::forward<Step>(step));
  }

  /// After a failure, what `step(error)` returns: a void result with any error type.
  template <class Step>
  constexpr auto or_else(Step&& step) & {
    return detail::result_chain::or_else(*this, std::forward<Step>(step));
  }
  /// After a failure, what `step(error)` returns: a void result with any error type.
  template <class Step>
  constexpr auto or_else(Step&& step) const& {
    return detail::result_chain::or_else(*this, std::forward<Step>(step));
  }
  /// After a failure, what `step(error)` returns: a void result with any error type.
  template <class Step>
  constexpr auto or_else(Step&& step) && {
    return detail::result_chain::or_else(std::move(*this), std::forward<Step>(step));
  }
  /// After a failure, what `step(error)` returns: a void result with any error type.
  template <class Step>
  constexpr auto or_else(Step&& step) const&& {
    return detail::result_chain::or_else(std::move(*this), std::forward<Step>(step));
  }

 private:
  friend detail::result_chain;

  [[noreturn]] KWIRE_COLD static void abort_with(const Error& failure) noexcept {
    std::string text = "the value of a failed result was read: ";
    text += failure.message();
    detail::precondition_failed(text.c_str());
  }

  detail::slot_for<Error> error_;
};

/// A value or an error. It is true on success. Reading the side that it does not hold aborts, also
/// through `*` and `->`; nothing throws.
template <class T, class Error>
class [[nodiscard]] result {
 public:
  using value_type = T;
  using error_type = Error;

  /// Success, with a value.
  template <class U = T>
    requires(std::is_convertible_v<U, T> && !std::is_base_of_v<result, std::remove_cvref_t<U>> &&
             !std::is_same_v<std::remove_cvref_t<U>, Error>)
  constexpr result(U&& success) : value_(std::in_place, std::forward<U>(success)) {}

  /// Success, with a value made from `args`.
  template <class... Args>
  constexpr explicit result(std::in_place_t /*tag*/, Args&&... args)
      : value_(std::in_place, std::forward<Args>(args)...) {}

  /// A failure.
  constexpr result(const Error& failure) : status_(failure) {}

  /// A failure whose `message()` keeps the file's path and the system's reason.
  template <detail::is_file_error FileError>
    requires(std::is_same_v<Error, kwire::error> && !std::is_convertible_v<FileError, T>)
  result(const FileError& failure) : status_(failure) {}

  /// True on success.
  [[nodiscard]] constexpr bool has_value() const noexcept { return status_.has_value(); }
  /// True on success.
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

  /// The value, which lives as long as this result. Aborts after a failure.
  constexpr T& value() & noexcept { return **this; }
  /// The value, which lives as long as this result. Aborts after a failure.
  constexpr const T& value() const& noexcept { return **this; }
  /// Moves the value out. Aborts after a failure.
  constexpr T value() && { return std::move(**this); }

  /// A copy of the value, or `fallback` after a failure.
  [[nodiscard]] constexpr T value_or(T fallback) const& {
    if (has_value()) return *value_;
    return fallback;
  }
  /// Moves the value out, or gives `fallback` after a failure.
  [[nodiscard]] constexpr T value_or(T fallback) && {
    if (has_value()) return std::move(*value_);
    return fallback;
  }

  /// The error, which lives as long as this result. Aborts on success.
  [[nodiscard]] constexpr const Error& error() const noexcept { return status_.error(); }

  /// On success, what `step(value)` returns: a result with this error type. Otherwise the error.
  template <class Step>
  constexpr auto and_then(Step&& step) & {
    return detail::result_chain::and_then(*this, std::forward<Step>(step));
  }
  /// On success, what `step(value)` returns: a result with this error type. Otherwise the error.
  template <class Step>
  constexpr auto and_then(Step&& step) const& {
    return detail::result_chain::and_then(*this, std::forward<Step>(step));
  }
  /// On success, what `step(value)` returns: a result with this error type. Otherwise the error.
  /// The answer must not borrow from this temporary.
  template <class Step>
  constexpr auto and_then(Step&& step) && {
    return detail::result_chain::and_then(std::move(*this), std::forward<Step>(step));
  }
  /// On success, what `step(value)` returns: a result with this error type. Otherwise the error.
  /// The answer must not borrow from this temporary.
  template <class Step>
  constexpr auto and_then(Step&& step) const&& {
    return detail::result_chain::and_then(std::move(*this), std::forward<Step>(step));
  }

  /// On success, a result that holds what `step(value)` returns, if anything. Otherwise the error.
  template <class Step>
  constexpr auto transform(Step&& step) & {
    return detail::result_chain::transform(*this, std::forward<Step>(step));
  }
  /// On success, a result that holds what `step(value)` returns, if anything. Otherwise the error.
  template <class Step>
  constexpr auto transform(Step&& step) const& {
    return detail::result_chain::transform(*this, std::forward<Step>(step));
  }
  /// On success, a result that holds what `step(value)` returns, if anything. Otherwise the error.
  /// The answer must not borrow from this temporary.
  template <class Step>
  constexpr auto transform(Step&& step) && {
    return detail::result_chain::transform(std::move(*this), std::forward<Step>(step));
  }
  /// On success, a result that holds what `step(value)` returns, if anything. Otherwise the error.
  /// The answer must not borrow from this temporary.
  template <class Step>
  constexpr auto transform(Step&& step) const&& {
    return detail::result_chain::transform(std::move(*this), std::forward<Step>(step));
  }

  /// After a failure, what `step(error)` returns: a result of this value type. Otherwise the value.
  template <class Step>
  constexpr auto or_else(Step&& step) & {
    return detail::result_chain::or_else(*this, std::forward<Step>(step));
  }
  /// After a failure, what `step(error)` returns: a result of this value type. Otherwise the value.
  template <class Step>
  constexpr auto or_else(Step&& step) const& {
    return detail::result_chain::or_else(*this, std::forward<Step>(step));
  }
  /// After a failure, what `step(error)` returns: a result of this value type. Otherwise the value.
  template <class Step>
  constexpr auto or_else(Step&& step) && {
    return detail::result_chain::or_else(std::move(*this), std::forward<Step>(step));
  }
  /// After a failure, what `step(error)` returns: a result of this value type. Otherwise the value.
  template <class Step>
  constexpr auto or_else(Step&& step) const&& {
    return detail::result_chain::or_else(std::move(*this), std::forward<Step>(step));
  }

 private:
  friend detail::result_chain;

  detail::slot_for<T> value_;
  result<void, Error> status_;
};

}  // namespace KWIRE_NAMESPACE
