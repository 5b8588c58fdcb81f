#include "cli/log/summary.h"

#include <cmath>
#include <map>

#include "base/math.h"
#include "cli/log/advice.h"
#include "cli/show/figures.h"
#include "cli/show/printable.h"
#include "cli/show/table.h"

namespace dgcx::cli {
namespace {

// "12 full, 3 minor".
std::string tally(const Totals& totals, std::string LoggedCollection::*field) {
  std::string text;
  for (const auto& [name, count] : totals.count_by(field))
    text += (text.empty() ? "" : ", ") + show_count(count) + " " + name;
  return text;
}

std::string phases_of(const Totals& totals) {
  const std::pair<const char*, double> phases[] = {{"marking", totals.mark},
                                                   {"stopping", totals.stop},
                                                   {"finding writes", totals.find_writes},
                                                   {"assisting", totals.assist},
                                                   {"destructors", totals.finalize},
                                                   {"sweeping", totals.sweep}};
  std::string text;
  for (const auto& [name, time] : phases) {
    if (time > 0 && time >= totals.stalled / 100)
      text += (text.empty() ? "" : ", ") + (name + (" " + show_time(time)));
  }
  return text;
}

std::string describe_live_data(const Totals& totals) {
  if (!totals.live_bytes) return "cannot tell, since no full collection has run";
  const std::string size = show_bytes(*totals.live_bytes) + " at the last full collection; ";
  if (!totals.trend) return size + "too few full collections to tell a trend";
  const Totals::Trend& trend = *totals.trend;
  if (trend.is_steady()) return size + "steady";
  return size + (trend.last > trend.second ? "growing by " : "shrinking by ") +
         show_bytes(std::abs(trend.bytes_per_second)) + " a second";
}

std::vector<Row> list_worst(const Log& log, const Totals& totals) {
  std::vector<Row> rows{{"Longest stalls", "At", "For"}};
  for (const auto& [start, length, what] : totals.worst) {
    const uint64_t clock = log.origin.unix_ms;
    rows.push_back({show_time(length),
                    clock == 0 ? show_time(start) : show_clock(clock + start / 1000), what});
  }
  return rows;
}

std::string describe_goal(const Log& log, const Totals& totals) {
  size_t missed = 0;
  for (const auto& [reason, pauses] : totals.misses) missed += pauses.size();
  return show_time(log.pause_goal) + ", missed by " + show_count(missed) + " of " +
         show_count(totals.pauses.size()) + " pauses";
}

Row percentiles_of(const char* label, const std::vector<uint64_t>& sorted) {
  Row row{label, show_count(sorted.size())};
  for (const size_t percent : {50, 90, 99, 100})
    row.push_back(sorted.empty() ? "" : show_time(percentile(sorted, percent)));
  return row;
}

}  // namespace

Summary summarize(const Log& log) {
  const Totals totals(log);
  Summary summary{log.origin.name(), {}, {}, {}, advise(log, totals)};
  summary.facts = {{"Ran", "for " + show_time(log.length) + " " + log.origin.host}};
  if (log.starts_midway)
    summary.facts.push_back({"Starts", "in the middle of the run, so all here is of the rest"});
  if (totals.tool_stops != 0) {
    summary.facts.push_back({"dgcx's tools", show_count(totals.tool_stops, "stop") +
                                                 " for snapshots or a profile, taking " +
                                                 show_time(totals.paused_for_tools) +
                                                 ", which no other figure counts"});
  }
  if (!log.has_exit)
    summary.facts.push_back({"Cut off", "the program is still running, or did not exit normally"});
  if (totals.collections.empty()) {
    summary.facts.push_back({"Collections", "none while it ran"});
    return summary;
  }
  summary.facts.insert(
      summary.facts.end(),
      {{"Collections", tally(totals, &LoggedCollection::kind) + ", in mode " + log.mode +
                           (log.tracker.empty() ? "" : ", tracked by " + log.tracker)},
       {"Causes", tally(totals, &LoggedCollection::cause)},
       {"Share of time",
        show_share(totals.stalled, log.length) + " (" + show_time(totals.stalled) + ")"},
       {"Of which", phases_of(totals)},
       {"Heap",
        "peak " + show_bytes(totals.peak_heap_bytes) +
            (totals.peak_resident_bytes == 0
                 ? ""
                 : "; the whole process, " + show_bytes(totals.peak_resident_bytes) + " resident")},
       {"Live data", describe_live_data(totals)}});
  summary.worst = list_worst(log, totals);
  if (log.pause_goal != 0) summary.facts.push_back({"Pause goal", describe_goal(log, totals)});
  summary.percentiles = {{"", "Count", "Median", "90%", "99%", "Longest"},
                         percentiles_of("Pauses of all threads", totals.pauses),
                         percentiles_of("Stalls of one thread", totals.stalls)};
  return summary;
}

std::string as_text(const Summary& summary) {
  std::string text = summary.title + "\n" + show_table(summary.facts, "ll");
  if (!summary.percentiles.empty()) text += "\n" + show_table(summary.percentiles, "lrrrrr");
  if (!summary.worst.empty()) text += "\n" + show_table(summary.worst, "rln");
  text += summary.advice.empty() ? "\nNothing stands out.\n" : "\nWhat stands out:\n";
  for (const std::string& advice : summary.advice) text += "- " + printable(advice) + "\n";
  return text;
}

}  // namespace dgcx::cli
