// Replaces the global allocation functions with ones that count.
#include "support/allocations.hpp"

#include <cstdlib>
#include <new>
#include <utility>

namespace {

thread_local std::size_t allocations_so_far = 0;
thread_local std::size_t bytes_so_far = 0;
thread_local std::size_t largest_so_far = 0;

void* counted_allocation(std::size_t size) noexcept {
  ++allocations_so_far;
  bytes_so_far += size;
  if (size > largest_so_far) largest_so_far = size;
  return std::malloc(size == 0 ? 1 : size);
}

}  // namespace

std::size_t kwire::test::allocation_count() noexcept {
  return allocations_so_far;
}

std::size_t kwire::test::allocated_bytes() noexcept {
  return bytes_so_far;
}

std::size_t kwire::test::take_largest_allocation() noexcept {
  return std::exchange(largest_so_far, 0);
}

void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return counted_allocation(size);
}

void* operator new(std::size_t size) {
  if (void* memory = counted_allocation(size)) return memory;
  std::abort();
}

void* operator new[](std::size_t size) {
  return operator new(size);
}

// Inlined into its caller, `free` looks to GCC like a mismatch for `new`.
[[gnu::noinline]] void operator delete(void* memory) noexcept {
  std::free(memory);
}
void operator delete(void* memory, std::size_t /*size*/) noexcept {
  operator delete(memory);
}
void operator delete[](void* memory) noexcept {
  operator delete(memory);
}
void operator delete[](void* memory, std::size_t /*size*/) noexcept {
  operator delete(memory);
}
