#include "cli/profile/sites.h"

#include <algorithm>
#include <cmath>

#include "cli/show/figures.h"
#include "cli/show/table.h"

namespace dgcx::cli {
namespace {

const Function* site_of(const Allocations& allocations, const AllocationGroup& group) {
  const Function* outermost = nullptr;
  for (const size_t index : group.stack) {
    const Location& location = allocations.locations[index];
    // Below the runtime's own work there is only the start of the thread.
    if (location.is_in_libc() && outermost != nullptr) break;
    for (const Function& function : location.functions) {
      if (!location.is_library(function)) return &function;
      if (!function.place.symbol.empty()) outermost = &function;
    }
  }
  return outermost;
}

struct Ranking {
  double total_bytes = 0;
  std::string table;
};

Ranking rank(const Allocations& allocations, Amount AllocationGroup::*which, size_t top) {
  using Key = std::pair<std::string, std::string>;
  std::map<Key, Amount> sums;
  Ranking ranking;
  for (const AllocationGroup& group : allocations.groups) {
    if ((group.*which).bytes == 0) continue;
    const Function* site = site_of(allocations, group);
    sums[{group.type, site == nullptr ? "(unknown)" : site->describe()}] += group.*which;
    ranking.total_bytes += (group.*which).bytes;
  }
  std::vector<std::pair<Key, Amount>> sites(sums.begin(), sums.end());
  std::ranges::stable_sort(sites, std::greater(),
                           [](const auto& site) { return site.second.bytes; });
  const std::string rest = show_rest(sites.size(), top, "site", "  ");
  sites.resize(std::min(sites.size(), top));
  std::vector<Row> rows{{"Bytes", "Share", "Blocks", "Type", "Site"}};
  for (const auto& [key, amount] : sites) {
    rows.push_back({show_bytes(amount.bytes), show_share(amount.bytes, ranking.total_bytes),
                    show_count(std::llround(amount.blocks)), key.first, key.second});
  }
  if (!sites.empty()) ranking.table = show_table(rows, "rrrnn");
  ranking.table += rest;
  return ranking;
}

bool lacks_lines(const Allocations& allocations) {
  return !allocations.groups.empty() &&
         std::ranges::none_of(allocations.groups, [&](const AllocationGroup& group) {
           const Function* site = site_of(allocations, group);
           return site != nullptr && site->place.line != 0;
         });
}

}  // namespace

std::string describe_sites(const Allocations& allocations, size_t top) {
  std::string text = allocations.origin.name() + ": estimates from " +
                     show_count(allocations.sample_count, "sample") + "\n";
  if (!allocations.has_exit)
    text += "The profile is cut off: the program is still running, or did not exit normally.\n";
  const Ranking allocated = rank(allocations, &AllocationGroup::allocated, top);
  text += "\nAllocated: " + show_bytes(allocated.total_bytes) + "\n" + allocated.table;
  if (allocations.peak) {
    const Ranking peak = rank(allocations, &AllocationGroup::at_peak, top);
    text += "\nLive at the peak, after " + show_time(allocations.peak->time) + ": " +
            show_bytes(peak.total_bytes) + "\n" + peak.table;
  }
  if (const auto& last = allocations.last_collection) {
    const Ranking live = rank(allocations, &AllocationGroup::live, top);
    text +=
        "\nStill live " +
        (last->is_at_exit ? "at exit" : "at the last collection, after " + show_time(last->time)) +
        ": " + show_bytes(live.total_bytes) +
        (last->is_full ? "" : ", with any old garbage, since that was a minor one") + "\n" +
        live.table;
  } else if (allocations.sample_count != 0) {
    text += "\nNo collection ran, so what is still live is not known.\n";
  }
  if (lacks_lines(allocations)) text += "\nBuild the program with -g to see files and lines.\n";
  return text;
}

}  // namespace dgcx::cli
