#include "cli/profile/sites.h"

#include <algorithm>
#include <cmath>

#include "cli/show/figures.h"
#include "cli/show/table.h"
#include "druntime/d/runtime_file.h"

namespace dgcx::cli {
namespace {

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts,
                             [&](std::string_view start) { return text.starts_with(start); });
}

// Templates and static runtimes put the library's code into the program's own file.
bool is_library(const Location& location, const Function& function) {
  return (location.module != nullptr && druntime::is_runtime_library(location.module->name())) ||
         starts_with_any(function.name, {"core.", "rt.", "object.", "std.", "gc.", "gcc.", "_d_",
                                         "_aa", "gc_", "dgcx_", "dgcx::"}) ||
         starts_with_any(function.place.symbol, {"_D4core", "_D2rt", "_D6object", "_D3std"});
}

const Function* site_of(const Allocations& allocations, const AllocationGroup& group) {
  const Function* outermost = nullptr;
  for (const size_t index : group.stack) {
    const Location& location = allocations.locations[index];
    // Below the runtime's own work there is only the start of the thread.
    if (location.module != nullptr && location.module->name().starts_with("libc.so") &&
        outermost != nullptr)
      break;
    for (const Function& function : location.functions) {
      if (!is_library(location, function)) return &function;
      if (!function.place.symbol.empty()) outermost = &function;
    }
  }
  return outermost;
}

std::string describe(const Function* site) {
  if (site == nullptr) return "(unknown)";
  if (site->place.file.empty()) return site->name;
  const std::filesystem::path file = site->place.file;
  const std::string nearby = file.lexically_relative(std::filesystem::current_path());
  return site->name + " at " +
         (nearby.empty() || nearby.starts_with("..") ? file.string() : nearby) +
         (site->place.line != 0 ? ":" + std::to_string(site->place.line) : "");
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
    sums[{group.type, describe(site_of(allocations, group))}] += group.*which;
    ranking.total_bytes += (group.*which).bytes;
  }
  std::vector<std::pair<Key, Amount>> sites(sums.begin(), sums.end());
  std::ranges::stable_sort(sites, std::greater(),
                           [](const auto& site) { return site.second.bytes; });
  const size_t left_out = sites.size() - std::min(sites.size(), top);
  sites.resize(sites.size() - left_out);
  std::vector<Row> rows{{"Bytes", "Share", "Blocks", "Type", "Site"}};
  for (const auto& [key, amount] : sites) {
    rows.push_back({show_bytes(amount.bytes), show_share(amount.bytes, ranking.total_bytes),
                    show_count(std::llround(amount.blocks)), key.first, key.second});
  }
  if (!sites.empty()) ranking.table = show_table(rows, "rrrll");
  if (left_out != 0) ranking.table += "  and " + show_count(left_out, "more site") + "\n";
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
