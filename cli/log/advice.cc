#include "cli/log/advice.h"

#include <algorithm>
#include <span>

#include "base/math.h"
#include "cli/show/figures.h"
#include "cli/symbols/names.h"
#include "record/formats.h"

namespace dgcx::cli {
namespace {

constexpr uint64_t kLongPause = 30'000;
constexpr uint64_t kLongStop = 10'000;
constexpr double kNoticeableShare = 0.05;
constexpr double kLargeShare = 0.2;

// Each rule returns its advice, or nothing.

std::string on_growth(const Log& /*log*/, const Totals& totals) {
  if (!totals.trend || !totals.trend->keeps_growing()) return {};
  return "Live data keeps growing, by " + show_bytes(totals.trend->bytes_per_second) +
         " a second. If it should not, `dgcx profile` shows what allocates it, and `dgcx heap "
         "--why` what holds it.";
}

std::string on_growth_outside(const Log& /*log*/, const Totals& totals) {
  const std::optional<Totals::Trend>& trend = totals.outside_trend;
  if (!trend || !trend->keeps_growing()) return {};
  return "Memory outside the collector keeps growing, by " + show_bytes(trend->bytes_per_second) +
         " a second, to over " + show_bytes(trend->last) +
         ". That is malloc, mmap or the stacks of threads and fibers, and no collection frees it.";
}

std::string on_callers(const Totals& totals) {
  const auto worst = std::ranges::max_element(totals.stalled_by_caller, {},
                                              [](const auto& each) { return each.second; });
  return worst == totals.stalled_by_caller.end() ? "" : ", above all from " + worst->first;
}

std::string on_slowest_destructor(const Log& log) {
  const auto worst = std::ranges::max_element(log.destructors, {},
                                              [](const auto& each) { return each.second.time; });
  if (worst == log.destructors.end()) return "";
  const auto& [count, time] = worst->second;
  return ", above all that of " + demangle_type(worst->first) + ": " + show_count(count, "call") +
         " in " + show_time(time);
}

std::string on_long_pauses(const Log& log, const Totals& totals) {
  uint64_t longest = 0;
  for (const LoggedCollection* collection : totals.collections) {
    if (collection->kind != "full" || collection->cause != "growth") continue;
    for (const LoggedPause& pause : collection->pauses) longest = std::max(longest, pause.mark);
  }
  if (longest < kLongPause) return {};
  const std::string finding =
      "Full collections stop the program for up to " + show_time(longest) + ". ";
  if (!log.tracking_refusal.empty())
    return finding + "Writes cannot be tracked, since " + log.tracking_refusal +
           ". `dgcx doctor` gives the remedy.";
  if (log.mode == "concurrent") return {};
  return finding + "`DGCX_OPTS=mode=concurrent` marks beside the program from the start.";
}

std::string on_slow_stops(const Log& /*log*/, const Totals& totals) {
  uint64_t longest = 0;
  for (const LoggedCollection* collection : totals.collections) {
    for (const LoggedPause& pause : collection->pauses) longest = std::max(longest, pause.stop);
  }
  if (longest < kLongStop || totals.stop < totals.stalled / 4) return {};
  return "Threads take up to " + show_time(longest) +
         " to stop. Run no more busy threads than there are CPUs, and keep none with signals "
         "blocked.";
}

std::string on_limits(const Log& log, const Totals& totals) {
  if (std::ranges::count(totals.collections, "out of memory", &LoggedCollection::cause) != 0)
    return "The heap ran out of room. Raise `DGCX_OPTS=max_heap` or `ulimit -v`, or keep less "
           "alive.";
  if (log.limit_bytes == 0 || totals.live_bytes.value_or(0) < log.limit_bytes / 4 * 3) return {};
  return "Live data is close to the limit of " + show_bytes(log.limit_bytes) +
         ", so collections come more often. Raise `DGCX_OPTS=limit` or the cgroup's memory.";
}

std::string on_time_lost(const Log& log, const Totals& totals) {
  if (totals.stalled < kNoticeableShare * log.length || totals.stalled < kLongPause) return {};
  const auto share = [&](double part) {
    return show_share(part, totals.stalled) + " of the collector's time";
  };
  if (std::ranges::count(totals.collections, "stress", &LoggedCollection::cause) != 0)
    return "`DGCX_OPTS=stress` is set. It is for debugging: remove it.";
  if (totals.stalled_on_request > totals.stalled / 2)
    return "Calls of GC.collect take " + share(totals.stalled_on_request) + on_callers(totals) +
           ". Remove them: dgcx collects when it pays.";
  if (totals.finalize > totals.stalled / 2)
    return "Destructors take " + share(totals.finalize) + on_slowest_destructor(log) +
           ". Release resources explicitly, or give fewer types a destructor.";
  if (totals.stalled < kLargeShare * log.length) return {};
  if (totals.root_bytes > totals.scanned_bytes / 2)
    return "Most of what is scanned is roots: static data, stacks and ranges. Move large arrays "
           "that hold no pointers into the heap.";
  return "The collector takes " + show_share(totals.stalled, log.length) +
         " of the time. To trade memory for speed, set `DGCX_OPTS=min_growth=" +
         std::to_string(2 * divide_up(totals.peak_heap_bytes + 1, kMiB)) + "M`.";
}

std::string explain_miss(const std::string& reason) {
  constexpr std::array kExplanations{
      "The program called GC.collect or ran out of memory, and either stops the world.",
      "Writes were not tracked, so it could not be split. `dgcx doctor` says whether they can be.",
      "The program wrote faster than marking could follow, so the cycle had to end as it was.",
      "Threads were slow to stop. Run no more busy threads than there are CPUs.",
      "Finding the written pages took most of it. That grows with the heap, and with the number "
      "of mappings if the tracker is fork.",
      "Stacks, static data and small ranges took most of it, and every pause reads all of those.",
      "Marking took most of it, and could not be left for later."};
  static_assert(kExplanations.size() == record::format::kMisses.size());
  const auto* known = std::ranges::find(record::format::kMisses, reason);
  return known == record::format::kMisses.end()
             ? ""
             : std::string(" ") + kExplanations[known - record::format::kMisses.begin()];
}

std::string on_misses(const std::string& reason, std::span<const LoggedPause* const> pauses) {
  constexpr size_t kMostNamed = 3;
  std::string text = show_count(pauses.size()) + (pauses.size() == 1 ? " pause" : " pauses") +
                     " missed the goal (" + reason + "): ";
  for (size_t i = 0; i < std::min(pauses.size(), kMostNamed); ++i) {
    text += (i == 0 ? "" : ", ") + show_time(pauses[i]->length()) + " at " +
            show_time(pauses[i]->start);
  }
  return text + (pauses.size() > kMostNamed ? " and shorter ones." : ".") + explain_miss(reason);
}

}  // namespace

std::vector<std::string> advise(const Log& log, const Totals& totals) {
  std::vector<std::string> advice;
  if (totals.collections.empty()) return advice;
  for (const auto rule :
       {on_growth, on_growth_outside, on_long_pauses, on_slow_stops, on_limits, on_time_lost}) {
    if (std::string text = rule(log, totals); !text.empty()) advice.push_back(std::move(text));
  }
  for (const auto& [reason, pauses] : totals.misses) advice.push_back(on_misses(reason, pauses));
  return advice;
}

}  // namespace dgcx::cli
