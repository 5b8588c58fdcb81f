#include "cli/log/log.h"

#include <algorithm>
#include <utility>

#include "cli/symbols/call_site.h"
#include "record/formats.h"

namespace dgcx::cli {
namespace {

LoggedCollection collection_in(const Fields& line) {
  std::vector<LoggedPause> pauses;
  for (const Fields& pause : line.objects("pauses")) {
    pauses.push_back({pause.number("start_us"), pause.number("stop_us"),
                      pause.number("find_writes_us"), pause.number("mark_us"),
                      pause.has("missed") ? pause.text("missed") : ""});
  }
  if (line.number("end_us") < line.number("start_us")) throw Damage("it ends before it starts");
  return {.cause = line.text("cause"),
          .kind = line.text("kind"),
          .start = line.number("start_us"),
          .end = line.number("end_us"),
          .pauses = pauses,
          .assist = line.number("assist_us"),
          .finalize = line.number("finalize_us"),
          .sweep = line.number("sweep_us"),
          .stall = line.number("stall_us"),
          .stalled = line.number("stalled_us"),
          .before_bytes = line.number("before_bytes"),
          .after_bytes = line.number("after_bytes"),
          .heap_bytes = line.number("heap_bytes"),
          .resident_bytes = line.number_or("resident_bytes", 0),
          .scanned_bytes = line.number("scanned_bytes"),
          .root_bytes = line.number("root_bytes"),
          .caller = {}};
}

class LogReader {
 public:
  explicit LogReader(Log& log) : log_(log) {}

  void read(const Fields& line) {
    if (line.has("dgcx")) {
      if (log_.origin.pid != 0 && line.number("pid") != log_.origin.pid)
        throw Damage("the log of another process starts here");
      if (log_.origin.pid == 0) log_.origin = Origin::in(line);
      note_start(line.number_or("continued_us", 0));
    } else if (line.has("exit_us")) {
      log_.has_exit = true;
      log_.length = std::max(log_.length, line.number("exit_us"));
    } else if (line.has("snapshot_us")) {
      log_.snapshots.push_back({line.number("snapshot_us"), 0, 0, line.number("pause_us"), ""});
      note_start(log_.snapshots.back().start);
      log_.length = std::max(log_.length, log_.snapshots.back().start + log_.snapshots.back().mark);
    } else {
      read_collection(line);
    }
  }

  // Makes the times count from where the log begins.
  void finish() {
    const uint64_t start = start_.value_or(0);
    std::ranges::stable_sort(log_.collections, {}, &LoggedCollection::start);
    const auto shift = [start](uint64_t& time) { time -= std::min(time, start); };
    for (LoggedCollection& collection : log_.collections) {
      shift(collection.start);
      shift(collection.end);
      for (LoggedPause& pause : collection.pauses) shift(pause.start);
    }
    for (LoggedPause& snapshot : log_.snapshots) shift(snapshot.start);
    shift(log_.length);
    log_.starts_midway = start != 0;
    if (log_.origin.unix_ms != 0) log_.origin.unix_ms += start / 1000;
  }

 private:
  void note_start(uint64_t time) { start_ = std::min(start_.value_or(time), time); }

  void read_collection(const Fields& line) {
    LoggedCollection& added = log_.collections.emplace_back(collection_in(line));
    note_start(added.start);
    if (line.has("modules")) {
      for (const Fields& module : line.objects("modules")) modules_.read(module);
      callers_.clear();
    }
    if (line.has("frames")) name_caller(line.numbers("frames"), added);
    for (const Fields& type :
         line.has("destructors") ? line.objects("destructors") : std::vector<Fields>()) {
      Destructors& sum = log_.destructors[type.text("mangled")];
      sum.count += type.number("count");
      sum.time += type.number("time_us");
    }
    const uint64_t end = added.end + added.finalize + added.sweep;
    if (std::exchange(log_.length, std::max(log_.length, end)) > end && !log_.mode.empty()) return;
    log_.mode = line.text("mode");
    log_.limit_bytes = line.number_or("limit_bytes", 0);
    log_.pause_goal = line.number_or("max_pause_us", 0);
    if (line.has("tracker")) log_.tracker = line.text("tracker");
    if (line.has("tracking_refused")) log_.tracking_refusal = line.text("tracking_refused");
  }

  // Newer runtimes end with a call of GC.collect, which is not the program's.
  void name_caller(const std::vector<uint64_t>& frames, LoggedCollection& collection) {
    constexpr std::string_view kRuntime = "gc_term";
    const auto [known, is_new] = callers_.try_emplace(frames);
    std::string& caller = known->second;
    for (auto frame = frames.begin(); is_new && frame != frames.end() && caller.empty(); ++frame) {
      const Location location = locate(modules_, *frame - 1);
      if (location.module == nullptr || location.is_in_dgcx()) continue;
      for (const Function& function : location.functions) {
        if (caller.empty() && (function.name == kRuntime || function.name == "rt_term"))
          caller = kRuntime;
        if (caller.empty() && !location.is_library(function)) caller = function.describe();
      }
    }
    if (caller == kRuntime) collection.cause = "shutdown";
    collection.caller = caller;
  }

  Log& log_;
  std::optional<uint64_t> start_;
  Modules modules_;
  std::map<std::vector<uint64_t>, std::string> callers_;
};

}  // namespace

std::vector<Log> read_logs(const std::vector<std::string>& paths) {
  std::deque<Log> logs;
  std::deque<LogReader> readers;
  for (const std::string& path : paths) {
    RecordReader file(path, record::format::kLog);
    const auto same = std::ranges::find_if(
        logs, [&](const Log& log) { return log.origin.is_same_record_as(file.origin()); });
    const size_t index = same - logs.begin();
    if (index == logs.size()) {
      readers.emplace_back(logs.emplace_back());
      logs.back().origin = file.origin();
    }
    std::vector<std::filesystem::path>& files = logs[index].files;
    if (std::ranges::any_of(
            files, [&](const auto& known) { return std::filesystem::equivalent(known, path); }))
      continue;
    files.emplace_back(path);
    file.read_lines([&](const Fields& line) {
      readers[index].read(line);
      return true;
    });
  }
  for (LogReader& reader : readers) reader.finish();
  return {logs.begin(), logs.end()};
}

}  // namespace dgcx::cli
