// Printing to a stream without including <ostream>.
#pragma once

#include <kwire/core/config.hpp>

namespace KWIRE_NAMESPACE::detail {

template <class Stream>
concept text_stream = requires(Stream& stream) { stream.put('x'); };

/// Keeps the stream's own type, which a derived stream's `<<` does not.
template <class Stream, class Text>
Stream& print_to(Stream& stream, const Text& text) {
  stream << text;
  return stream;
}

}  // namespace KWIRE_NAMESPACE::detail
