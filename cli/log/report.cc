#include "cli/log/report.h"

#include <iostream>

#include "cli/log/page.h"
#include "cli/log/trace.h"
#include "cli/show/printable.h"

namespace dgcx::cli {

void report(const ReportRequest& request) {
  const Log log = read_log(request.log);
  const Summary summary = summarize(log);
  const auto write = [&](const std::optional<std::string>& name, const char* extension,
                         auto write_to) {
    if (!name) return;
    std::filesystem::path path = name->empty() ? request.log : *name;
    if (name->empty())
      path.extension() == ".log" || path.extension() == ".jsonl" ? path.replace_extension(extension)
                                                                 : path += extension;
    check_report_path(path);
    OutputFile out(path, OutputFile::Readers::kAny);
    write_to(out);
    out.commit();
    std::cerr << "Wrote " << printable(path.string()) << "\n";
  };
  std::cout << as_text(summary) << std::flush;
  write(request.html, ".html", [&](OutputFile& out) { write_page(log, summary, out); });
  write(request.trace, ".trace.json", [&](OutputFile& out) { write_trace(log, out); });
}

}  // namespace dgcx::cli
