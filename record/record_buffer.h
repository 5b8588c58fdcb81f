#pragma once

#include <cstdint>
#include <string_view>

#include "base/clock.h"
#include "base/mapped_vector.h"

namespace dgcx::record {

// Bytes on their way into a record: lines of JSON, and packed numbers. It never calls malloc, so it
// may be used while the world is stopped. A null key is for an item of an array.
class RecordBuffer {
 public:
  RecordBuffer& begin_line() { return put("{"); }
  void end_line() { put("}\n"); }

  RecordBuffer& begin_object(const char* key) { return put_key(key).put("{"); }
  RecordBuffer& end_object() { return put("}"); }
  RecordBuffer& begin_array(const char* key) { return put_key(key).put("["); }
  RecordBuffer& end_array() { return put("]"); }

  RecordBuffer& add(const char* key, uint64_t number);
  // In microseconds.
  RecordBuffer& add(const char* key, Duration time) {
    return add(key, (time.count() + 500) / 1000);
  }
  // Bytes that are not UTF-8 become U+FFFD.
  RecordBuffer& add(const char* key, std::string_view text);

  // Seven bits to a byte, lowest first. The top bit says that more follow.
  void pack(uint64_t number) {
    for (; number >= 0x80; number >>= 7)
      is_whole_ &= bytes_.push_back(static_cast<char>(number | 0x80));
    is_whole_ &= bytes_.push_back(static_cast<char>(number));
  }

  RecordBuffer& put(std::string_view bytes) {
    is_whole_ &= bytes_.append(bytes);
    return *this;
  }

  std::string_view bytes() const { return {bytes_.begin(), bytes_.size()}; }
  // False once something was left out for want of memory.
  bool is_whole() const { return is_whole_; }
  void clear() { bytes_.clear(); }

  void release() {
    bytes_.release();
    is_whole_ = true;
  }

 private:
  RecordBuffer& put_key(const char* key);

  MappedVector<char> bytes_;
  bool is_whole_ = true;
};

}  // namespace dgcx::record
