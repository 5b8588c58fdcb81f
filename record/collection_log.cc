#include "record/collection_log.h"

#include <utility>

#include "arch/linux/machine.h"
#include "base/text.h"
#include "record/formats.h"
#include "thread/registry.h"

namespace dgcx::record {
namespace {

using gcx::Cause;
using gcx::CycleKind;

const char* name_of(Cause cause) {
  constexpr std::array kNames{"growth",        "stress",   "explicit", "explicit",
                              "out of memory", "shutdown", "profile",  "idle"};
  static_assert(kNames.size() == static_cast<size_t>(Cause::kIdle) + 1);
  return kNames[static_cast<size_t>(cause)];
}

const char* name_of(CycleKind kind) {
  constexpr std::array kNames{"full", "minor", "concurrent", "finalize"};
  static_assert(kNames.size() == static_cast<size_t>(CycleKind::kFinalizeOnly) + 1);
  return kNames[static_cast<size_t>(kind)];
}

const char* name_of(gcx::Miss miss) {
  static_assert(format::kMisses.size() == static_cast<size_t>(gcx::Miss::kMarking));
  return format::kMisses[static_cast<size_t>(miss) - 1];
}

}  // namespace

void CollectionLog::open(RecordFile& claimed, const char* host) {
  file_.take_over(claimed);
  host_ = host;
  file_.begin_header(host).end_line();
  file_.flush();
}

bool CollectionLog::Entry::has_own_pause_since(Duration moment) const {
  return std::any_of(pauses.begin(), pauses.begin() + pause_count, [&](const LoggedPause& pause) {
    return pause.thread == pthread_self() && pause.times.start >= moment;
  });
}

void CollectionLog::note_pause(const gcx::PauseTimes& times) {
  if (open_.pause_count != open_.pauses.size())
    open_.pauses[open_.pause_count++] = {times, pthread_self()};
}

void CollectionLog::note_end(const gcx::CycleReport& report, const gcx::Status& status) {
  write_ended();
  open_.report = report;
  open_.status = status;
  ended_ = std::exchange(open_, {});
}

void CollectionLog::note_stall(const gcx::Stall& stall) {
  const bool has_ended = ended_ && ended_->has_own_pause_since(stall.began);
  if (!has_ended && !open_.has_own_pause_since(stall.began)) return;
  Entry& entry = has_ended ? *ended_ : open_;
  entry.longest_stall = std::max(entry.longest_stall, stall.ended - stall.entered);
  entry.stalled += stall.ended - stall.began;
  entry.finalizing += stall.finalized - stall.collected;
  entry.sweeping += stall.ended - stall.finalized;
  if (has_ended) write_ended();
}

void CollectionLog::note_assist(Duration time) {
  open_.longest_stall = std::max(open_.longest_stall, time);
  open_.stalled += time;
  open_.assisting += time;
}

void CollectionLog::note_finalizers(TypeId type, size_t count, Duration time) {
  if (!ended_ || type < format::kFirstNamedType) return;
  std::array<Finalized, 4>& slowest = ended_->slowest;
  Finalized* kept = std::ranges::find(slowest, type, &Finalized::type);
  if (kept == slowest.end()) {
    kept = std::ranges::min_element(slowest, {}, &Finalized::time);
    if (kept->time > time) return;
    *kept = {type};
  }
  kept->count += count;
  kept->time += time;
}

void CollectionLog::note_caller(const CallStack& stack, std::string_view modules) {
  if (!modules.empty()) {
    modules_.clear();
    has_written_modules_ = false;
    while (!modules.empty())
      modules_.put(modules_.bytes().empty() ? "" : ",").put(take_until(modules, "\n"));
  }
  if (!ended_) return;
  const std::span frames = stack.frames();
  std::copy_n(frames.begin(), std::min(frames.size(), ended_->frames.size()),
              ended_->frames.begin());
}

void CollectionLog::note_snapshot(Duration start, Duration end) {
  write_ended();
  begin_line().add("snapshot_us", file_.time_of(start)).add("pause_us", end - start).end_line();
  file_.flush();
}

RecordBuffer& CollectionLog::begin_line() {
  if (file_.follow_rotation(host_)) has_written_modules_ = false;
  return file_.buffer().begin_line();
}

void CollectionLog::write_culprits(const Entry& entry) {
  RecordBuffer& out = file_.buffer();
  if (std::ranges::any_of(entry.slowest, &Finalized::count) && thread::current() != nullptr) {
    out.begin_array("destructors");
    for (const auto& [type, count, time] : entry.slowest) {
      if (count == 0) continue;
      types_.add_name(out.begin_object(nullptr), type);
      out.add("count", count).add("time_us", time).end_object();
    }
    out.end_array();
  }
  if (entry.frames[0] == 0) return;
  if (!std::exchange(has_written_modules_, true))
    out.begin_array("modules").put(modules_.bytes()).end_array();
  out.begin_array("frames");
  for (const uintptr_t frame : entry.frames) {
    if (frame != 0) out.add(nullptr, frame);
  }
  out.end_array();
}

void CollectionLog::write_ended() {
  if (!ended_) return;
  Entry& entry = *ended_;
  const gcx::CycleReport& report = entry.report;
  const gcx::Status& status = entry.status;
  // The last collection marks only to find finalizers, and leaves every block in place.
  const size_t after = report.kind == CycleKind::kFinalizeOnly ? bytes_after_last_ + report.growth
                                                               : status.surviving_bytes;
  bytes_after_last_ = after;

  RecordBuffer& out = begin_line();
  out.add("collection", ++count_)
      .add("cause", name_of(report.cause))
      .add("kind", name_of(report.kind))
      .add("start_us", file_.time_of(report.start))
      .add("end_us", file_.time_of(report.end))
      .begin_array("pauses");
  Duration paused{};
  for (const auto& [times, thread] : std::span(entry.pauses.data(), entry.pause_count)) {
    out.begin_object(nullptr)
        .add("start_us", file_.time_of(times.start))
        .add("stop_us", times.stopping)
        .add("find_writes_us", times.harvesting)
        .add("mark_us", times.whole - times.stopping - times.harvesting)
        .add("roots_us", times.roots);
    if (times.miss != gcx::Miss::kNone) out.add("missed", name_of(times.miss));
    out.end_object();
    paused += times.whole;
    entry.longest_stall = std::max(entry.longest_stall, times.whole);
  }
  out.end_array()
      .add("assist_us", entry.assisting)
      .add("finalize_us", entry.finalizing)
      .add("sweep_us", entry.sweeping)
      .add("stall_us", entry.longest_stall)
      .add("stalled_us", std::max(entry.stalled, paused))
      .add("before_bytes", after + report.reclaimed_bytes)
      .add("after_bytes", after)
      .add("heap_bytes", status.heap_bytes)
      .add("resident_bytes", arch::resident_bytes())
      .add("scanned_bytes", report.measured.scanned_bytes)
      .add("root_bytes", report.root_bytes);
  if (status.soft_limit != SIZE_MAX) out.add("limit_bytes", status.soft_limit);
  out.add("mode", name_of(status.mode));
  if (status.pause_goal != Duration{}) out.add("max_pause_us", status.pause_goal);
  if (status.tracker != nullptr) out.add("tracker", status.tracker);
  if (status.tracking_refusal != nullptr) out.add("tracking_refused", status.tracking_refusal);
  write_culprits(entry);
  out.end_line();
  file_.flush();
  ended_.reset();
}

void CollectionLog::finish() {
  write_ended();
  begin_line()
      .add("exit_us", file_.time_of(now()))
      .add("resident_bytes", arch::resident_bytes())
      .end_line();
  file_.flush();
}

void CollectionLog::forget() {
  file_.close();
  open_ = {};
  ended_.reset();
  count_ = 0;
  has_written_modules_ = false;
}

}  // namespace dgcx::record
