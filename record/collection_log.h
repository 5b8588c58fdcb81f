// `log=FILE`: a line for each collection.
//
// A line gathers what its cycle costs until the thread that ended the cycle goes back to the
// program, so that it has the whole of that stall. If a finalizer keeps the thread from doing so,
// the next cycle or the exit writes the line.
//
// Everything here needs the recorder's lock.
#pragma once

#include <pthread.h>

#include <optional>

#include "gcx/events.h"
#include "record/profile.h"

namespace dgcx::record {

class CollectionLog {
 public:
  explicit constexpr CollectionLog(TypeTable& types) : types_(types) {}

  // Takes over a file that has been claimed. Any earlier log must have been forgotten.
  void open(RecordFile& claimed, const char* host);
  bool is_open() const { return file_.is_open(); }

  void note_pause(const gcx::PauseTimes& times);
  void note_end(const gcx::CycleReport& report, const gcx::Status& status);
  // Ignored unless the calling thread ran a pause in it.
  void note_stall(const gcx::Stall& stall);
  // Marking that an allocation did between pauses.
  void note_assist(Duration time);
  void note_finalizers(TypeId type, size_t count, Duration time);
  // Before note_stall(). The modules are lines from write_modules(), or empty if they are as
  // before.
  void note_caller(const CallStack& stack, std::string_view modules);
  void note_snapshot(Duration start, Duration end);

  void finish();
  // In the child of a fork.
  void forget();

 private:
  struct LoggedPause {
    gcx::PauseTimes times;
    pthread_t thread{};
  };

  struct Finalized {
    TypeId type = format::kUntyped;
    size_t count = 0;
    Duration time{};
  };

  struct Entry {
    std::array<LoggedPause, 12> pauses;  // More than a cycle has, with one that it replaced.
    size_t pause_count = 0;
    Duration longest_stall{};
    Duration stalled{};
    Duration assisting{};
    Duration finalizing{};
    Duration sweeping{};
    std::array<Finalized, 4> slowest;
    std::array<uintptr_t, 12> frames{};  // Of the call that asked for it, up to a 0.
    gcx::CycleReport report;
    gcx::Status status;

    bool has_own_pause_since(Duration moment) const;
  };

  RecordBuffer& begin_line();
  void write_culprits(const Entry& entry);
  void write_ended();

  TypeTable& types_;
  const char* host_ = nullptr;
  RecordFile file_;
  RecordBuffer modules_;  // As items of an array.
  bool has_written_modules_ = false;
  Entry open_;
  std::optional<Entry> ended_;
  size_t count_ = 0;
  size_t bytes_after_last_ = 0;
};

}  // namespace dgcx::record
