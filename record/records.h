// The log, the profile and the snapshots of this process: when each starts and ends.
//
// Files are opened when the collector starts, and in the child of a fork when there is something to
// write, so that one which only goes on to exec() leaves none.
#pragma once

#include "record/collection_log.h"
#include "record/profile.h"
#include "record/snapshot_service.h"
#include "record/watch.h"

namespace dgcx::gcx {

class Records {
 public:
  // When the library is loaded, before the program can change its folder or environment.
  // Repeatable.
  void read_options();
  // When the collector starts to serve a host.
  void start(Host& host);

  // At the first watched allocation of a process. Threads and exit handlers are safe to make then.
  bool is_awake() const { return is_awake_.load(std::memory_order_relaxed); }
  void wake();

  // The program has ended, but its data is still in place. Repeatable.
  void end_program();
  // The process is exiting: ends the files, and prints the summary if it was asked for. The host
  // may be one for which the collector never started, or null.
  void finish(Host* host);

  // Calls use(CollectionLog&) if there is a log. World running.
  template <typename Use>
  void with_log(Use use) {
    if (!wants_log()) [[likely]]
      return;
    const Locked locked(lock_);
    open_files();
    if (log_.is_open()) use(log_);
  }

  // Likewise for the profile.
  template <typename Use>
  void with_profile(Use use) {
    if (!wants_samples()) [[likely]]
      return;
    const Locked locked(lock_);
    open_files();
    if (profile_.is_open()) use(profile_);
  }

  bool wants_log() const { return log_pattern_.is_set(); }
  bool wants_samples() const { return profile_pattern_.is_set(); }

  // For the collecting thread, with the world running.
  void note_cause(Cause cause) { cause_ = cause; }
  void note_collection(const CycleReport& report, size_t reclaimed_bytes);
  // No lock.
  void note_sample(const Sample& sample, const CallStack& stack);

  Lock& lock() { return lock_; }
  // In the child of a fork.
  void forget();

 private:
  void open_files();
  void write_snapshot_at_exit();

  FilePattern log_pattern_;
  FilePattern profile_pattern_;
  FilePattern exit_snapshot_pattern_;
  bool has_read_options_ = false;
  bool has_exit_handler_ = false;
  std::atomic<bool> is_awake_{false};
  std::atomic<bool> has_program_ended_{false};
  Cause cause_{};  // Of the latest cycle. Guarded by the collection lock.
  SnapshotService service_;
  RecordFile exit_snapshot_;

  Lock lock_{Rank::kListener};
  const char* host_ = nullptr;
  bool has_opened_files_ = false;
  std::atomic<uint64_t> written_modules_{0};
  CollectionLog log_;
  Profile profile_{g_types, g_weak_references};
};

inline constinit Records g_records;

}  // namespace dgcx::gcx
