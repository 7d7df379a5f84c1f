// An output that leaves large payloads where they are, for writev and sendfile.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

#include <kwire/core/byte_buffer.hpp>
#include <kwire/core/payload_view.hpp>

namespace KWIRE_NAMESPACE {

namespace detail {
struct gather_access;
}

/// A queue of pieces to send. Encoders copy everything into it except `records` fields, which it
/// refers to: keep those alive and unchanged until they are consumed.
class gather_list {
 public:
  /// An empty list. It copies records shorter than `copy_below`, which is cheaper than one more
  /// piece.
  explicit gather_list(std::size_t copy_below = 1024) noexcept : copy_below_(copy_below) {}

  gather_list(const gather_list&) = default;
  /// Leaves `other` empty, and ready to be filled again.
  gather_list(gather_list&& other) noexcept : copy_below_(other.copy_below_) { swap(other); }
  gather_list& operator=(gather_list other) noexcept {
    swap(other);
    return *this;
  }

  /// The bytes still to send, over all pieces.
  [[nodiscard]] std::size_t size() const noexcept { return copied_.size() - sent_ + referenced_; }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }

  /// Copies `bytes` to the end.
  void append(any_bytes bytes) { copied_.append(bytes); }

  /// The first piece; empty if the list is. Pieces expire when the list changes.
  [[nodiscard]] payload_view front() const noexcept {
    if (next_ == references_.size()) return copied_between(sent_, copied_.size());
    const reference& next = references_[next_];
    return next.position == sent_ ? next.payload : copied_between(sent_, next.position);
  }

  /// Calls `visit(payload_view)` for each piece in order. A visitor that returns a bool stops the
  /// walk with false. Pieces expire when the list changes.
  template <class Visitor>
  void for_each_piece(Visitor&& visit) const {
    std::size_t position = sent_;
    for (std::size_t i = next_; i < references_.size(); ++i) {
      if (!offer(visit, copied_between(position, references_[i].position))) return;
      if (!offer(visit, references_[i].payload)) return;
      position = references_[i].position;
    }
    offer(visit, copied_between(position, copied_.size()));
  }

  /// Drops the first `count` bytes, once they are sent. Aborts if there are fewer.
  void consume(std::size_t count) noexcept {
    detail::precondition(count <= size(), "more bytes were consumed than the list holds");
    while (count > 0) count -= consume_from_front(count);
    if (sent_ >= copied_.size() / 2 && next_ >= references_.size() / 2) reclaim();
  }

  void clear() noexcept { consume(size()); }

  void swap(gather_list& other) noexcept {
    copied_.swap(other.copied_);
    references_.swap(other.references_);
    std::swap(sent_, other.sent_);
    std::swap(next_, other.next_);
    std::swap(referenced_, other.referenced_);
    std::swap(copy_below_, other.copy_below_);
  }

 private:
  friend detail::gather_access;

  /// A payload that goes out after the first `position` copied bytes.
  struct reference {
    std::size_t position;
    payload_view payload;
  };

  [[nodiscard]] payload_view copied_between(std::size_t first, std::size_t last) const noexcept {
    return bytes_view(copied_.data() + first, last - first);
  }

  template <class Visitor>
  static bool offer(Visitor& visit, const payload_view& piece) {
    if (piece.empty()) return true;
    if constexpr (std::is_void_v<decltype(visit(piece))>) {
      visit(piece);
      return true;
    } else {
      return visit(piece);
    }
  }

  std::size_t consume_from_front(std::size_t most) noexcept {
    const std::size_t available = front().size();
    const std::size_t count = most < available ? most : available;
    if (next_ == references_.size() || references_[next_].position != sent_) {
      sent_ += count;
      return count;
    }
    references_[next_].payload.remove_prefix(count);
    referenced_ -= count;
    if (count == available) ++next_;
    return count;
  }

  /// Keeps memory flat for a list that is never quite drained.
  void reclaim() noexcept {
    references_.erase(references_.begin(),
                      references_.begin() + static_cast<std::ptrdiff_t>(next_));
    for (reference& kept : references_) kept.position -= sent_;
    copied_.erase_front(sent_);
    sent_ = 0;
    next_ = 0;
  }

  byte_buffer copied_;
  std::vector<reference> references_;
  std::size_t sent_ = 0;        // Of the copied bytes.
  std::size_t next_ = 0;        // The first reference that is not consumed.
  std::size_t referenced_ = 0;  // Bytes in the references that are not consumed.
  std::size_t copy_below_;
};

namespace detail {

/// What encoders may do to a gather list, and users may not.
struct gather_access {
  static byte_buffer& copied(gather_list& list) noexcept { return list.copied_; }

  static bool refers_to(const gather_list& list, const payload_view& payload) noexcept {
    return !payload.empty() && (payload.in_file() || payload.size() >= list.copy_below_);
  }

  /// `position` points into the copied bytes.
  static void refer(gather_list& list, const char* position, payload_view payload) {
    list.references_.push_back({static_cast<std::size_t>(position - list.copied_.data()), payload});
    list.referenced_ += payload.size();
  }

  static std::size_t reference_count(const gather_list& list) noexcept {
    return list.references_.size();
  }

  /// Takes back what a failed encode has referred to.
  static void keep_references(gather_list& list, std::size_t count) noexcept {
    for (; list.references_.size() > count; list.references_.pop_back()) {
      list.referenced_ -= list.references_.back().payload.size();
    }
  }
};

}  // namespace detail

}  // namespace KWIRE_NAMESPACE
