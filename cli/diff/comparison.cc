#include "cli/diff/comparison.h"

#include <algorithm>

namespace dgcx::cli {

Verdict Findings::verdict() const {
  return std::max(
      {ending.verdict(), output.verdict(), errors ? errors->verdict() : Verdict::kSame});
}

Comparison::Comparison(Run first, bool ignore_errors) : first_(std::move(first)) {
  findings_.output_bytes = first_.output.size();
  findings_.error_bytes = first_.errors.size();
  findings_.first_error_line = first_.errors.line_at(0);
  findings_.stock_runs.push_back(first_.measurement);
  if (!ignore_errors) findings_.errors = Aspect<Difference>();
}

void Comparison::add(Collector collector, const Run& run) {
  const bool on_stock = collector == Collector::kStock;
  std::vector<Measurement>& runs = on_stock ? findings_.stock_runs : findings_.dgcx_runs;
  runs.push_back(run.measurement);
  const auto note = [&](auto& aspect, const auto& detail) {
    auto& departures = on_stock ? aspect.stock : aspect.dgcx;
    if (departures.count++ != 0) return;
    departures.first_run = runs.size();
    departures.first = detail;
  };
  if (run.measurement.ending != first_.measurement.ending)
    note(findings_.ending, run.measurement.ending);
  if (const auto place = first_difference(first_.output, run.output))
    note(findings_.output, *place);
  if (!findings_.errors) return;
  if (const auto place = first_difference(first_.errors, run.errors))
    note(*findings_.errors, *place);
}

}  // namespace dgcx::cli
