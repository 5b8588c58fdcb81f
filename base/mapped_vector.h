#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <type_traits>

#include "base/mapping.h"
#include "base/math.h"

namespace dgcx {

// A growable array that never calls malloc, so it can grow while the world is stopped. It has no
// destructor: call release() to give the memory back.
template <typename T>
class MappedVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  size_t mapped_bytes() const { return mapped_bytes_; }

  bool has_room_for(size_t more) const { return (size_ + more) * kItemSize <= mapped_bytes_; }

  T* begin() const { return items_; }
  T* end() const { return items_ + size_; }
  T& operator[](size_t index) const { return items_[index]; }

  // These return false, changing nothing, when there is no memory.
  [[nodiscard]] bool reserve(size_t count) {
    return count * kItemSize <= mapped_bytes_ || grow(count);
  }

  [[nodiscard]] bool push_back(const T& item) {
    if (!reserve(size_ + 1)) return false;
    items_[size_++] = item;
    return true;
  }

  [[nodiscard]] bool append(std::span<const T> items) {
    if (!reserve(size_ + items.size())) return false;
    std::copy(items.begin(), items.end(), end());
    size_ += items.size();
    return true;
  }

  // To at most what has been reserved. New items hold anything.
  void resize(size_t count) { size_ = count; }
  void clear() { size_ = 0; }

  void release() {
    if (items_ != nullptr) unmap_memory(items_, mapped_bytes_);
    *this = {};
  }

 private:
  static constexpr size_t kItemSize = sizeof(T[1]);

  [[gnu::noinline]] bool grow(size_t count) {
    const size_t bytes = round_up(std::max(count * kItemSize, 2 * mapped_bytes_), os_page_size());
    void* memory =
        items_ == nullptr ? map_memory(bytes) : remap_memory(items_, mapped_bytes_, bytes);
    if (memory == nullptr) return false;
    items_ = static_cast<T*>(memory);
    mapped_bytes_ = bytes;
    return true;
  }

  T* items_ = nullptr;
  size_t size_ = 0;
  size_t mapped_bytes_ = 0;
};

}  // namespace dgcx
