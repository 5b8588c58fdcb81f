#include "cli/log/report.h"

#include <algorithm>
#include <iostream>

#include "cli/log/page.h"
#include "cli/log/trace.h"
#include "cli/records/siblings.h"
#include "cli/show/figures.h"
#include "cli/show/printable.h"
#include "record/formats.h"

namespace dgcx::cli {
namespace {

// A server's workers do its allocating, and each has a log of its own.
void point_out_siblings(const Log& log, const std::vector<Log>& given, Summary& summary) {
  constexpr size_t kMostNamed = 4;
  std::string names;
  size_t count = 0;
  for (const auto& sibling :
       records_of_run(log.files.front(), record::format::kLog, log.origin.run)) {
    const auto is_it = [&](const Log& other) { return other.origin.pid == sibling.second.pid; };
    if (std::ranges::none_of(given, is_it) && ++count <= kMostNamed)
      names += " " + sibling.first.string();
  }
  if (count == 0) return;
  summary.advice.push_back("Other processes of this run have written " +
                           show_count(count, "more log") + ": `dgcx report" + names +
                           (count > kMostNamed ? " ...`." : "`."));
}

void write_files(const ReportRequest& request, const Log& log, const Summary& summary) {
  const auto write = [&](const std::optional<std::string>& name, const char* extension,
                         auto write_to) {
    if (!name) return;
    std::filesystem::path path = name->empty() ? log.files.front() : std::filesystem::path(*name);
    if (name->empty())
      path.extension() == ".log" || path.extension() == ".jsonl" ? path.replace_extension(extension)
                                                                 : path += extension;
    check_report_path(path);
    OutputFile out(path, OutputFile::Readers::kAny);
    write_to(out);
    out.commit();
    std::cerr << "Wrote " << printable(path.string()) << "\n";
  };
  write(request.html, ".html", [&](OutputFile& out) { write_page(log, summary, out); });
  write(request.trace, ".trace.json", [&](OutputFile& out) { write_trace(log, out); });
}

}  // namespace

void report(const ReportRequest& request) {
  const std::vector<Log> logs = read_logs(request.logs);
  const bool are_several = logs.size() > 1;
  if (are_several && !(request.html.value_or("") + request.trace.value_or("")).empty())
    throw Failure(kUsageStatus,
                  "each process gets a file of its own, so give --html and --trace no name");
  for (const Log& log : logs) {
    const bool is_first = &log == &logs.front();
    Summary summary = summarize(log);
    if (is_first || log.origin.run != logs.front().origin.run)
      point_out_siblings(log, logs, summary);
    if (request.json) {
      std::cout << (!is_first ? "," : are_several ? "[" : "") << as_json(log, summary);
    } else {
      std::cout << (is_first ? "" : "\n") << as_text(summary) << std::flush;
    }
    write_files(request, log, summary);
  }
  if (request.json) std::cout << (are_several ? "]\n" : "\n");
}

}  // namespace dgcx::cli
