// The log, the profile and the snapshots of this process: when each starts and ends, and which of
// the collector's events goes into which. The collector knows it only as its listener.
//
// Files are opened when the collector starts, and in the child of a fork when there is something to
// write, so that one which only goes on to exec() leaves none.
#pragma once

#include "record/allocations.h"
#include "record/collection_log.h"
#include "record/snapshot_service.h"

namespace dgcx::record {

class Recorder final : public gcx::Listener {
 public:
  // When the library is loaded, before the program can change its folder or environment.
  // Repeatable.
  void read_options();
  // When the collector starts to serve a host. `namer` may be null.
  void start(gcx::Host& host, TypeNamer* namer);

  // The program has ended, but its data is still in place. Repeatable.
  void end_program();
  // The process is exiting: ends the files, and prints the summary if it was asked for. The host
  // may be one for which the collector never started, or null.
  void finish(gcx::Host* host);
  // The program has no thread left that dgcx knows of.
  void stop_listening() { service_.stop(); }

 private:
  void before_pause() override;
  void after_pause(const gcx::PauseTimes& times) override;
  void after_cycle(const gcx::CycleReport& report, const gcx::Status& status) override;
  void after_stall(const gcx::Stall& stall) override;
  void after_assist(Duration time) override;
  void after_allocation(const gcx::WatchedAllocation& allocation) override;
  void hold_still() override { lock_.lock(); }
  void let_go() override { lock_.unlock(); }
  void forget_parent() override;

  // These call use() with the lock held, if there is such a file.
  template <typename Use>
  void with_log(Use use);
  template <typename Use>
  void with_profile(Use use);

  bool is_awake() const { return is_awake_.load(std::memory_order_relaxed); }
  void wake();
  void open_files();
  void take_sample(const Sample& sample, gcx::ThreadNotes& notes);
  void write_snapshot_at_exit();

  FilePattern log_pattern_;
  FilePattern profile_pattern_;
  FilePattern exit_snapshot_pattern_;
  bool has_read_options_ = false;
  bool has_exit_handler_ = false;
  std::atomic<bool> is_awake_{false};  // Relaxed: wake() looks again, with an exchange.
  std::atomic<bool> has_program_ended_{false};
  SnapshotService service_;
  RecordFile exit_snapshot_;

  Lock lock_{Rank::kListener};  // Guards the rest.
  const char* host_ = nullptr;
  bool has_opened_files_ = false;
  std::atomic<uint64_t> written_modules_{0};
  CollectionLog log_;
  Profile profile_{g_allocations.types()};
};

extern constinit Recorder g_recorder;

}  // namespace dgcx::record
