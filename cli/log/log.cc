#include "cli/log/log.h"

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
          .scanned_bytes = line.number("scanned_bytes"),
          .root_bytes = line.number("root_bytes")};
}

}  // namespace

Log read_log(const std::filesystem::path& path) {
  RecordReader reader(path, record::format::kLog);
  Log log;
  log.origin = reader.origin();
  reader.read_lines([&](const Fields& line) {
    if (line.has("dgcx")) {
      if (line.number("pid") != log.origin.pid)
        throw Damage("the log of another process starts here");
    } else if (line.has("exit_us")) {
      log.has_exit = true;
      log.length = std::max(log.length, line.number("exit_us"));
    } else {
      const LoggedCollection& added = log.collections.emplace_back(collection_in(line));
      log.length = std::max(log.length, added.end + added.finalize + added.sweep);
      log.mode = line.text("mode");
      log.limit_bytes = line.number_or("limit_bytes", 0);
      log.pause_goal = line.number_or("max_pause_us", 0);
      if (line.has("tracker")) log.tracker = line.text("tracker");
      if (line.has("tracking_refused")) log.tracking_refusal = line.text("tracking_refused");
    }
    return true;
  });
  return log;
}

}  // namespace dgcx::cli
