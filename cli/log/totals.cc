#include "cli/log/totals.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/math.h"

namespace dgcx::cli {
namespace {

using Collections = std::vector<const LoggedCollection*>;

// figure() gives nothing for a collection that does not tell.
template <typename Figure>
std::optional<Totals::Trend> trend_of(const Collections& collections, Figure figure) {
  if (collections.size() < 4) return {};
  const double start = collections.front()->end;
  const double length = std::max<double>(collections.back()->end, start) - start + 1;
  std::array<std::optional<std::pair<double, double>>, 4> lowest;  // With its time.
  for (const LoggedCollection* collection : collections) {
    const std::optional<double> value = figure(*collection);
    auto& least =
        lowest[static_cast<size_t>(std::clamp(4 * (collection->end - start) / length, 0.0, 3.0))];
    if (value && (!least || *value < least->first)) least = {*value, collection->end};
  }
  const auto& [first, second, third, last] = lowest;
  if (!second || !third || !last) return {};
  return {{second->first, third->first, last->first,
           (last->first - second->first) * 1e6 / (last->second - second->second)}};
}

std::optional<double> live_after(const LoggedCollection& collection) {
  return collection.kind == "minor" ? std::nullopt : std::optional<double>(collection.after_bytes);
}

// The tables take up to an eighth. Pages of the heap that were never written are not resident.
std::optional<double> outside_at(const LoggedCollection& collection) {
  if (collection.resident_bytes == 0) return {};
  return less(collection.resident_bytes, collection.heap_bytes + collection.heap_bytes / 8);
}

std::string describe_stall(const LoggedCollection& collection) {
  const std::string kind = collection.kind + " collection";
  if (collection.cause == "profile") return kind + " for dgcx profile";
  return kind +
         (collection.cause != "explicit" ? ", " + collection.cause
          : collection.caller.empty()    ? " by GC.collect"
                                         : " by GC.collect in " + collection.caller) +
         (collection.finalize > collection.stall / 2 ? ", mostly destructors" : "");
}

std::vector<Totals::Stop> worst_of(const Log& log) {
  constexpr size_t kCount = 3;
  std::vector<Totals::Stop> worst;
  const auto consider = [&](uint64_t start, uint64_t length, auto describe) {
    if (worst.size() == kCount && length <= worst.back().length) return;
    worst.push_back({start, length, describe()});
    std::ranges::stable_sort(worst, std::greater(), &Totals::Stop::length);
    worst.resize(std::min(worst.size(), kCount));
  };
  for (const LoggedCollection& collection : log.collections) {
    const auto longest = std::ranges::max_element(collection.pauses, {}, &LoggedPause::length);
    if (collection.cause != "shutdown" && longest != collection.pauses.end())
      consider(longest->start, collection.stall, [&] { return describe_stall(collection); });
  }
  for (const LoggedPause& snapshot : log.snapshots)
    consider(snapshot.start, snapshot.length(), [] { return "snapshot for dgcx heap"; });
  return worst;
}

}  // namespace

bool Totals::Trend::is_steady() const {
  return std::abs(last - second) < std::max<double>(second / 20, 256 * kKiB);
}

bool Totals::Trend::keeps_growing() const {
  return third >= 1.05 * second && last >= 1.05 * third && last - second >= 4 * kMiB;
}

Totals::Totals(const Log& log) : tool_stops(log.snapshots.size()), worst(worst_of(log)) {
  for (const LoggedPause& snapshot : log.snapshots) paused_for_tools += snapshot.length();
  for (const LoggedCollection& collection : log.collections) {
    peak_heap_bytes = std::max(peak_heap_bytes, collection.heap_bytes);
    peak_resident_bytes = std::max(peak_resident_bytes, collection.resident_bytes);
    if (collection.cause == "profile") {
      ++tool_stops;
      paused_for_tools += collection.stalled;
    }
    if (collection.cause == "shutdown" || collection.cause == "profile") continue;
    collections.push_back(&collection);
    for (const LoggedPause& pause : collection.pauses) {
      pauses.push_back(pause.length());
      if (!pause.miss.empty()) misses[pause.miss].push_back(&pause);
      stop += pause.stop;
      find_writes += pause.find_writes;
      mark += pause.mark;
    }
    stalls.push_back(collection.stall);
    stalled += collection.stalled;
    if (collection.cause == "explicit") stalled_on_request += collection.stalled;
    if (!collection.caller.empty()) stalled_by_caller[collection.caller] += collection.stalled;
    if (live_after(collection)) live_bytes = collection.after_bytes;
    assist += collection.assist;
    finalize += collection.finalize;
    sweep += collection.sweep;
    scanned_bytes += collection.scanned_bytes;
    root_bytes += collection.root_bytes;
  }
  std::ranges::sort(pauses);
  std::ranges::sort(stalls);
  for (auto& [reason, missed] : misses)
    std::ranges::sort(missed, std::greater(), &LoggedPause::length);
  trend = trend_of(collections, live_after);
  outside_trend = trend_of(collections, outside_at);
}

std::map<std::string, uint64_t> Totals::count_by(std::string LoggedCollection::*field) const {
  std::map<std::string, uint64_t> counts;
  for (const LoggedCollection* collection : collections) ++counts[collection->*field];
  return counts;
}

uint64_t percentile(const std::vector<uint64_t>& sorted, size_t percent) {
  return sorted[divide_up(sorted.size() * percent, 100) - 1];
}

}  // namespace dgcx::cli
