#include "cli/heap/heap.h"

#include <iostream>

#include "base/text.h"
#include "cli/heap/census.h"
#include "cli/heap/devtools.h"
#include "cli/heap/growth.h"
#include "cli/heap/holders.h"
#include "cli/heap/request.h"
#include "cli/heap/retention.h"
#include "cli/records/recorded_run.h"
#include "cli/show/printable.h"
#include "record/formats.h"

namespace dgcx::cli {
namespace {

namespace fs = std::filesystem;

RecordedRun obtain_snapshot(const HeapRequest& request) {
  RecordedRun run{0, request.output, ""};
  const std::optional<size_t> process = parse_count(trim(request.source));
  if (!request.command.empty()) {
    if (run.record.empty()) run.record = fs::path(request.command.front()).filename() += ".heap";
    run = run_recorded(request.command,
                       {record::format::kSnapshot, "exit_snapshot", "dgcx heap", run.record,
                        ",snapshot_at=" + std::to_string(request.live_bytes)});
  } else if (process && *process - 1 < INT32_MAX && !fs::exists(request.source)) {
    run.record = request_snapshot(static_cast<pid_t>(*process), request.output);
  } else if (request.output.empty()) {
    return {0, request.source, ""};
  } else {
    throw Failure(kUsageStatus, "--output is for a new snapshot. To export " + request.source +
                                    ", give --heapsnapshot.");
  }
  std::cerr << "Wrote " << printable(run.record.string()) << "\n" << run.note;
  return run;
}

}  // namespace

int heap(const HeapRequest& request) {
  if (!request.devtools.empty()) check_report_path(request.devtools);
  std::optional<Graph> earlier;
  if (request.since) earlier = read_graph(*request.since);  // The new one may take its name.
  const RecordedRun run = obtain_snapshot(request);
  Graph graph = read_graph(run.record);
  std::cout << describe_heap(graph) << std::flush;
  if (!request.devtools.empty()) {
    check_report_path(request.devtools);  // The snapshot may have just taken that name.
    OutputFile out(request.devtools, OutputFile::Readers::kOwner);
    write_for_devtools(graph, out);
    out.commit();
    std::cerr << "Wrote " << printable(request.devtools)
              << " for the Memory panel of Chrome's DevTools\n";
  }
  if (earlier) {
    if (!earlier->is_whole)
      std::cout << "The earlier snapshot is cut off, so what it lacks counts as growth.\n";
    Paths paths(graph);
    std::cout << describe_growth(Paths(*earlier), paths, request.top.value_or(5));
  } else if (request.why) {
    std::cout << explain_retention(graph, *request.why, request.top.value_or(3));
  } else {
    std::cout << describe_types(graph, request.top.value_or(20)) << std::flush;
    Paths paths(graph);
    std::cout << describe_holders(paths, {}, request.top.value_or(10));
  }
  return run.status;
}

}  // namespace dgcx::cli
