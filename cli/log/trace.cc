#include "cli/log/trace.h"

namespace dgcx::cli {
namespace {

// Slices on one track must nest, and a finalizer can outlast the next collection's start.
enum Track : uint8_t { kCollections = 1, kPauses, kAfterwards };

class TraceWriter {
 public:
  TraceWriter(const Log& log, OutputFile& out) : log_(log), out_(out) {}

  void write() {
    out_ << R"({"displayTimeUnit":"ms","traceEvents":[)";
    name("process_name", kCollections, log_.origin.program);
    name("thread_name", kCollections, "Collections");
    name("thread_name", kPauses, "Pauses");
    name("thread_name", kAfterwards, "Destructors and sweeping");
    for (const LoggedCollection& collection : log_.collections) write(collection);
    out_ << "\n]}\n";
  }

 private:
  // The caller closes it.
  OutputFile& begin_event(const char* phase, std::string_view name, Track track, uint64_t time) {
    return out_ << std::exchange(separator_, ",") << "\n{\"ph\":\"" << phase << R"(","name":)"
                << as_json_string(name) << R"(,"pid":)" << log_.origin.pid << R"(,"tid":)"
                << log_.origin.pid + track << R"(,"ts":)" << time;
  }

  void name(const char* what, Track track, std::string_view text) {
    begin_event("M", what, track, 0) << R"(,"args":{"name":)" << as_json_string(text) << "}}";
  }

  // Returns its end.
  uint64_t slice(std::string_view name, Track track, uint64_t start, uint64_t length) {
    if (length != 0) begin_event("X", name, track, start) << R"(,"dur":)" << length << "}";
    return start + length;
  }

  void counter(const char* name, uint64_t time, uint64_t bytes) {
    begin_event("C", name, kCollections, time) << R"(,"args":{"bytes":)" << bytes << "}}";
  }

  void write(const LoggedCollection& collection) {
    begin_event("X", collection.kind, kCollections, collection.start)
        << R"(,"dur":)" << collection.end - collection.start << R"(,"args":{"cause":)"
        << as_json_string(collection.cause) << R"(,"stall_us":)" << collection.stall
        << R"(,"before_bytes":)" << collection.before_bytes << R"(,"after_bytes":)"
        << collection.after_bytes << "}}";
    for (const LoggedPause& pause : collection.pauses) {
      slice("pause", kPauses, pause.start, pause.length());
      const uint64_t stopped = slice("stop", kPauses, pause.start, pause.stop);
      slice("mark", kPauses, slice("find writes", kPauses, stopped, pause.find_writes), pause.mark);
    }
    free_from_ = slice("destructors", kAfterwards, std::max(collection.end, free_from_),
                       collection.finalize);
    free_from_ = slice("sweep", kAfterwards, free_from_, collection.sweep);
    counter("In use", collection.start, collection.before_bytes);
    counter("In use", collection.end, collection.after_bytes);
    counter("Heap", collection.end, collection.heap_bytes);
  }

  const Log& log_;
  OutputFile& out_;
  const char* separator_ = "";
  uint64_t free_from_ = 0;  // On the last track.
};

}  // namespace

void write_trace(const Log& log, OutputFile& out) { TraceWriter(log, out).write(); }

}  // namespace dgcx::cli
