// The program's side of its status page. See status_format.h.
#pragma once

#include "base/function_ref.h"
#include "gcx/events.h"
#include "record/status_format.h"

namespace dgcx::record {

class StatusBoard {
 public:
  // These need the recorder's lock. Without a page they only keep the figures.
  void open(const char* host);
  void note_status(const gcx::Status& status);
  void note_pause(Duration length);
  void note_cycle(const gcx::CycleReport& report, const gcx::Status& status);

  // No lock.
  void note_growth(size_t bytes) const {
    // Threads would otherwise fight over the cache line.
    constexpr size_t kStep = 32 * kKiB;
    format::StatusPage* page = page_.load(kAnyOrder);
    if (page != nullptr && page->grown_bytes.load(kAnyOrder) / kStep != bytes / kStep)
      page->grown_bytes.store(bytes, kAnyOrder);
  }
  void note_heap(size_t bytes) const;
  void note_stall(Duration length);

  bool has_request() const {
    const format::StatusPage* page = page_.load(kAnyOrder);
    return page != nullptr && page->asked.load(kAnyOrder) != seen_request_.load(kAnyOrder);
  }
  // Needs the turn. apply() returns null, or why it has changed nothing.
  void answer(FunctionRef<const char*(std::string_view settings)> apply);

  // Once no other thread can call it.
  void close();
  // In the child of a fork, which has not inherited the page.
  void forget();

 private:
  // For figures that stand alone, and hints that are looked at again.
  static constexpr auto kAnyOrder = std::memory_order_relaxed;

  void publish();

  std::atomic<format::StatusPage*> page_{nullptr};
  std::atomic<uint32_t> seen_request_{0};
  std::atomic<uint64_t> stalled_{0};
  uint64_t edition_ = 0;
  format::Figures figures_{};
  format::Settings request_{};
};

}  // namespace dgcx::record
