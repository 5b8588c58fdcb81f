#include "cli/diff/diff.h"

#include <iostream>

#include "cli/diff/evidence.h"
#include "cli/diff/report.h"
#include "cli/diff/server.h"

namespace dgcx::cli {
namespace {

// The command, ready to run on either collector.
class Subject {
 public:
  Subject(const DiffRequest& request, const Inspection& inspection)
      : command_(request.command), load_(request.load), preload_(preload_variables(inspection)) {}

  // The summary is left out of the runs that are compared, because stock prints none.
  Run run_on(Collector collector, bool with_summary = false) {
    const bool on_stock = collector == Collector::kStock;
    Variables variables = on_stock ? Variables() : preload_;
    // Stock would name every other setting as one without effect.
    variables[kOptionsVariable] =
        on_stock ? "gc=stock" : settings_with(with_summary ? "gc=dgcx,stats=1" : "gc=dgcx,stats=0");
    if (!load_.empty()) return run_under_load(command_, variables, load_, input_);
    Run run = run_and_record(command_, variables, input_);
    check_for_refusal(command_, run);
    return run;
  }

  const RepeatedInput& input() const { return input_; }

 private:
  const Command& command_;
  const std::string& load_;
  Variables preload_;
  RepeatedInput input_;
};

Findings compare(Subject& subject, const DiffRequest& request) {
  Comparison comparison(subject.run_on(Collector::kStock), request.ignore_stderr);
  const auto add = [&](Collector collector) {
    comparison.add(collector, subject.run_on(collector));
  };
  add(Collector::kDgcx);
  for (size_t pair = 1; pair < request.runs; ++pair) {
    add(Collector::kStock);
    add(Collector::kDgcx);
  }
  // With stock on both sides of every dgcx run, drift such as the date is not blamed on dgcx.
  if (comparison.findings().verdict() == Verdict::kDifferent) add(Collector::kStock);
  return comparison.findings();
}

}  // namespace

int diff(const DiffRequest& request) {
  checked_settings();
  const Inspection inspection = inspect_or_refuse(request.command);
  check_that_stock_can_be_chosen(request.command, inspection);
  Subject subject(request, inspection);
  if (isatty(STDIN_FILENO) != 0 && isatty(STDERR_FILENO) != 0)
    std::cerr << "dgcx: the program's output is hidden. If it reads input, type it, then Ctrl-D.\n";

  Report report{request.command, compare(subject, request)};
  report.input_was_streamed = subject.input().has_read_from_stream();
  const std::optional<PauseTotals>& pauses = report.findings.dgcx_runs.front().pauses;
  report.use_is_confirmed =
      is_known_to_use_dgcx(request.command, inspection, report.findings) ||
      (request.load.empty() ? reports_use_of_dgcx(subject.run_on(Collector::kDgcx, true))
                            : pauses && pauses->are_dgcxs);
  const Verdict verdict = report.findings.verdict();
  // A crash leaves no summary, so a difference stands without one.
  if (!report.use_is_confirmed && verdict != Verdict::kDifferent)
    throw lack_of_evidence(request.command, report.findings);

  if (!(std::cout << (request.json ? as_json(report) : as_text(report)) << std::flush))
    throw Failure(kUsageStatus, "cannot write the report to standard output");
  if (verdict == Verdict::kSame) return 0;
  return verdict == Verdict::kDifferent ? kDifferentStatus : kInconclusiveStatus;
}

}  // namespace dgcx::cli
