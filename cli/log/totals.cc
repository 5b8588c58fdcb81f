#include "cli/log/totals.h"

#include <algorithm>
#include <array>

namespace dgcx::cli {
namespace {

std::optional<Totals::Trend> trend_of(const std::vector<const LoggedCollection*>& collections) {
  if (collections.size() < 4) return {};
  const double start = collections.front()->end;
  const double length = std::max<double>(collections.back()->end, start) - start + 1;
  std::array<const LoggedCollection*, 4> lowest{};
  for (const LoggedCollection* collection : collections) {
    const auto quarter =
        static_cast<size_t>(std::clamp(4 * (collection->end - start) / length, 0.0, 3.0));
    if (lowest[quarter] == nullptr || collection->after_bytes < lowest[quarter]->after_bytes)
      lowest[quarter] = collection;
  }
  if (std::ranges::count(lowest, nullptr) != 0) return {};
  const auto bytes = [&](size_t quarter) {
    return static_cast<double>(lowest[quarter]->after_bytes);
  };
  return {{bytes(1), bytes(2), bytes(3),
           (bytes(3) - bytes(1)) * 1e6 / (lowest[3]->end - lowest[1]->end)}};
}

}  // namespace

Totals::Totals(const Log& log) {
  for (const LoggedCollection& collection : log.collections) {
    peak_heap_bytes = std::max(peak_heap_bytes, collection.heap_bytes);
    if (collection.cause == "shutdown") continue;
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
  trend = trend_of(collections);
}

}  // namespace dgcx::cli
