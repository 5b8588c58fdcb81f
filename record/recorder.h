// The log, the profile, the snapshots and the status page of this process: when each starts and
// ends, and which of the collector's events goes into which. The collector knows it only as its
// listener.
//
// Files are opened when the collector starts, and in the child of a fork when there is something to
// write, so that one which only goes on to exec() leaves none.
#pragma once

#include "record/allocations.h"
#include "record/collection_log.h"
#include "record/idle_watch.h"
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
  void stop_listening();
  // The library is about to be unloaded.
  void take_down_status() { board_.close(); }

 private:
  void before_pause() override;
  void after_pause(const gcx::PauseTimes& times) override;
  void after_cycle(const gcx::CycleReport& report, const gcx::Status& status) override;
  void after_walk(Duration start, Duration end) override;
  void after_stall(const gcx::Stall& stall) override;
  void after_assist(Duration time) override;
  void after_sample(const gcx::SampledAllocation& allocation) override;
  void on_slow_path() override;
  bool prepare_tags() override;
  gcx::Tag tag_for(const void* type, gcx::Attrs attrs) override;
  void after_finalizers(const void* type, size_t count, Duration time) override;
  void after_scavenging(size_t heap_bytes) override { board_.note_heap(heap_bytes); }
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
  void end_program_at_exit();
  void watch();
  void open_files();
  void answer_request();
  const char* change_settings(std::string_view settings);
  const char* change_files(const Options& changes);
  void note_caller();
  void write_exit_snapshot();

  // A file that is written all along.
  struct Stream {
    FilePattern pattern;
    std::atomic<bool> is_wanted{false};  // Relaxed: whoever acts on it takes the lock.
    std::atomic<uint64_t> written_modules{0};
    FilePattern next_pattern;
    RecordFile next_file;

    // Fills `lines` unless they are as it last wrote them, and returns their generation.
    uint64_t list_modules(RecordBuffer& lines) const;
  };

  FilePattern exit_snapshot_pattern_;
  bool has_read_options_ = false;
  std::atomic<bool> has_exit_handler_{false};
  std::atomic<bool> is_awake_{false};  // Relaxed: wake() looks again, with an exchange.
  std::atomic<bool> has_program_ended_{false};
  std::atomic<bool> is_snapshot_due_{false};
  std::atomic<bool> has_exit_snapshot_{false};
  RecordFile exit_snapshot_;
  StatusBoard board_;
  Visitors visitors_;
  SnapshotService service_{visitors_};
  IdleWatch idle_watch_{visitors_, board_};

  Lock lock_{Rank::kListener};  // Guards the rest.
  const char* host_ = nullptr;
  bool has_opened_files_ = false;
  Stream log_stream_;
  Stream profile_stream_;
  CollectionLog log_{g_allocations.types()};
  Profile profile_{g_allocations.types()};
  std::array<char, 256> refusal_{};
};

extern constinit Recorder g_recorder;

}  // namespace dgcx::record
