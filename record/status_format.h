// The page through which `dgcx status` and `dgcx set` reach a running program.
//
// It is a System V segment that only the program's user may attach. It is marked for removal as
// soon as it is made, so it needs no file or descriptor, and goes with the process however that
// ends. The program trusts nothing in it: it keeps its figures elsewhere, and only copies them in.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

namespace dgcx::record::format {

// As of the last pause. Times are in nanoseconds.
struct Figures {
  uint64_t collections;
  uint64_t minor_collections;
  uint64_t full_collections;  // Concurrent ones included.
  uint64_t allocated_bytes;
  uint64_t surviving_bytes;
  uint64_t live_bytes;   // After the last full collection.
  uint64_t limit_bytes;  // Or 0.
  uint64_t min_growth;
  uint64_t pause_goal;
  uint64_t pauses;
  uint64_t paused;
  uint64_t longest_pause;
  std::array<uint32_t, 256> recent_pauses_us;  // Pause n is at n modulo the size.
  std::array<char, 16> mode;
  std::array<char, 16> tracker;  // Empty while writes are not tracked.
  std::array<char, 64> host;
};

struct Settings {
  uint64_t checksum;
  std::array<char, 2040> text;

  // So that half a request, or rubbish, is not taken for one.
  uint64_t sum() const {
    uint64_t hash = 0xcbf29ce484222325;
    for (const char byte : text) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
    return hash;
  }
};

struct StatusPage {
  static constexpr uint64_t kMagic = 0x0174'7473'7863'6764;  // "dgcxstt" and a version.
  static constexpr size_t kSize = 4096;

  std::atomic<uint64_t> magic;
  std::atomic<uint64_t> edition;  // Odd while the figures are being written.
  Figures figures;
  // These change between pauses too.
  std::atomic<uint64_t> grown_bytes;
  std::atomic<uint64_t> heap_bytes;
  std::atomic<uint64_t> stalled;  // The time that the program's threads have spent collecting.

  // A client writes the settings, and then changes `asked`. The program writes any refusal, and
  // then makes `answered` the same.
  std::atomic<uint32_t> asked;
  std::atomic<uint32_t> answered;
  Settings settings;
  std::array<char, 512> refusal;
};
static_assert(sizeof(StatusPage) <= StatusPage::kSize);

// Whether or not it ends in a zero.
template <size_t kSize>
std::string_view text_of(const std::array<char, kSize>& field) {
  return {field.begin(), std::ranges::find(field, '\0')};
}

}  // namespace dgcx::record::format
