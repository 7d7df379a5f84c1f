// What the whole of one encode shares: its room in the output, and its failure.
#pragma once

#include <cstddef>
#include <cstdint>

#include <kwire/core/gather_list.hpp>
#include <kwire/core/output.hpp>
#include <kwire/core/result.hpp>
#include <kwire/schema/detail/refusals.hpp>

namespace KWIRE_NAMESPACE::detail {

struct encode_context {
  char* first = nullptr;  ///< Of this encode's bytes. It moves when the output grows.
  char* end = nullptr;
  /// Makes `end - first` at least `size`. Null for an output that cannot grow.
  void (*grow)(encode_context&, std::size_t size) = nullptr;

  gather_list* gather = nullptr;
  void (*refer)(gather_list&, const char*, payload_view) = nullptr;  ///< Compiled only if used.
  std::uint64_t referenced = 0;  ///< Bytes that count towards the size, but are not written.

  slot_for<error> failure = {};

  /// Returns where `position` has moved to, with `bytes` of room behind it; null after a failure.
  KWIRE_NOINLINE constexpr char* make_room(char* position, std::uint64_t bytes) {
    const auto used = static_cast<std::size_t>(position - first);
    if (!admits(used + bytes + referenced)) return nullptr;
    if (grow == nullptr) {
      fail(errc::output_too_small, "the output is too small");
      return nullptr;
    }
    grow(*this, used + static_cast<std::size_t>(bytes));
    return first + used;
  }

  constexpr bool admits(std::uint64_t size) noexcept {
    return size <= INT32_MAX ||
           fail(errc::limit_exceeded,
                "a message must be under 2 GiB, but this has at least {} bytes",
                static_cast<std::int64_t>(size));
  }

  // These return false, to be passed on. Callers gain by seeing that, so only the work is out of
  // line.

  KWIRE_INLINE constexpr bool fail(errc code, static_text cause, std::int64_t one = 0,
                                   std::int64_t two = 0, const char* field = nullptr) noexcept {
    record(code, cause, one, two, field);
    return false;
  }

  KWIRE_INLINE constexpr bool blame(const char* field, std::int64_t index = -1) noexcept {
    nest(field, index);
    return false;
  }

  /// `refusal` is one of refusals.hpp. It is called out of line, to keep the caller small.
  KWIRE_INLINE constexpr bool refuse(error (*refusal)(std::int64_t), std::int64_t number,
                                     const char* field = nullptr) noexcept {
    record(refusal, number, field);
    return false;
  }

  KWIRE_COLD constexpr void record(error (*refusal)(std::int64_t), std::int64_t number,
                                   const char* field) noexcept {
    failure = refusal(number);
    if (field != nullptr) nest(field, -1);
  }

  KWIRE_COLD constexpr void record(errc code, static_text cause, std::int64_t one, std::int64_t two,
                                   const char* field) noexcept {
    failure = error(code, cause, one, two);
    if (field != nullptr) nest(field, -1);
  }

  KWIRE_COLD constexpr void nest(const char* field, std::int64_t index) noexcept {
    failure = failure->in(field, index);
  }
};

/// Gives an encode its room in `out`. Only what is passed to `keep` stays there.
template <class Out>
class output_room : public encode_context {
 public:
  constexpr explicit output_room(Out& out) noexcept {
    first = as_chars(std::data(out));
    end = first + std::size(out);
  }

  constexpr void keep(std::size_t /*written*/) noexcept {}
};

template <class Out>
  requires growable_output<Out&>
class output_room<Out> : public encode_context {
 public:
  constexpr explicit output_room(Out& out) : out_(out), start_(std::size(out)) {
    grow = [](encode_context& self, std::size_t size) {
      static_cast<output_room&>(self).resize_for(size);
    };
  }
  output_room(const output_room&) = delete;
  output_room& operator=(const output_room&) = delete;
  constexpr ~output_room() { out_.resize(start_ + kept_); }

  constexpr void keep(std::size_t written) noexcept { kept_ = written; }

 private:
  /// Most containers fill the room that they make, so it comes in steps that stay in the cache.
  /// One whose capacity is enough never reallocates.
  constexpr void resize_for(std::size_t size) {
    constexpr std::size_t least_step = 256;
    constexpr std::size_t greatest_step = 16384;
    const std::size_t needed = start_ + size;
    std::size_t wanted = needed + least_step + (size < greatest_step ? size : greatest_step);
    if constexpr (requires { out_.capacity(); }) {
      if (needed <= out_.capacity() && wanted > out_.capacity()) wanted = out_.capacity();
    }
    out_.resize(wanted);
    first = as_chars(std::data(out_)) + start_;
    end = first + (wanted - start_);
  }

  Out& out_;
  std::size_t start_;
  std::size_t kept_ = 0;
};

/// A template, so that only its users compile it.
template <class Out>
class gather_room : public output_room<byte_buffer> {
 public:
  explicit gather_room(Out& out)
      : output_room(gather_access::copied(out)), references_(gather_access::reference_count(out)) {
    gather = &out;
    refer = gather_access::refer;
  }
  gather_room(const gather_room&) = delete;
  gather_room& operator=(const gather_room&) = delete;
  ~gather_room() { gather_access::keep_references(*gather, references_); }

  void keep(std::size_t written) noexcept {
    output_room::keep(written);
    references_ = gather_access::reference_count(*gather);
  }

 private:
  std::size_t references_;
};

template <class Out>
using room_in =
    std::conditional_t<std::is_same_v<Out, gather_list>, gather_room<Out>, output_room<Out>>;

}  // namespace KWIRE_NAMESPACE::detail
