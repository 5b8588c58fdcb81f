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
  std::map<std::string, uint64_t> counts;
  for (const LoggedCollection* collection : totals.collections) ++counts[collection->*field];
  std::string text;
  for (const auto& [name, count] : counts)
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

std::string describe_trend(const Totals& totals) {
  if (!totals.trend) return "too few collections to tell";
  const Totals::Trend& trend = *totals.trend;
  if (std::abs(trend.last - trend.second) < std::max<double>(trend.second / 20, 256 * kKiB))
    return "steady";
  return (trend.last > trend.second ? "growing by " : "shrinking by ") +
         show_bytes(std::abs(trend.bytes_per_second)) + " a second";
}

std::string describe_goal(const Log& log, const Totals& totals) {
  size_t missed = 0;
  for (const auto& [reason, pauses] : totals.misses) missed += pauses.size();
  return show_time(log.pause_goal) + ", missed by " + show_count(missed) + " of " +
         show_count(totals.pauses.size()) + " pauses";
}

// By nearest rank.
Row percentiles_of(const char* label, const std::vector<uint64_t>& sorted) {
  Row row{label, show_count(sorted.size())};
  for (const size_t percent : {50, 90, 99, 100})
    row.push_back(sorted.empty() ? ""
                                 : show_time(sorted[divide_up(sorted.size() * percent, 100) - 1]));
  return row;
}

}  // namespace

Summary summarize(const Log& log) {
  const Totals totals(log);
  Summary summary{log.origin.name(), {}, {}, advise(log, totals)};
  summary.facts = {{"Ran", "for " + show_time(log.length) + " " + log.origin.host}};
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
       {"Heap", "peak " + show_bytes(totals.peak_heap_bytes) + "; " +
                    show_bytes(totals.collections.back()->after_bytes) +
                    " in use after the last collection"},
       {"Trend", describe_trend(totals)}});
  if (log.pause_goal != 0) summary.facts.push_back({"Pause goal", describe_goal(log, totals)});
  summary.percentiles = {{"", "Count", "Median", "90%", "99%", "Longest"},
                         percentiles_of("Pauses of all threads", totals.pauses),
                         percentiles_of("Stalls of one thread", totals.stalls)};
  return summary;
}

std::string as_text(const Summary& summary) {
  std::string text = summary.title + "\n" + show_table(summary.facts, "ll");
  if (!summary.percentiles.empty()) text += "\n" + show_table(summary.percentiles, "lrrrrr");
  text += summary.advice.empty() ? "\nNothing stands out.\n" : "\nWhat stands out:\n";
  for (const std::string& advice : summary.advice) text += "- " + printable(advice) + "\n";
  return text;
}

}  // namespace dgcx::cli
