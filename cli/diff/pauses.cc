// dgcx publishes its figures. The stock collector keeps its own in three variables, and a process
// may read the memory of its descendants.

#include "cli/diff/pauses.h"

#include <sys/uio.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "base/math.h"
#include "cli/status/pages.h"
#include "cli/status/process.h"
#include "cli/symbols/binary.h"
#include "cli/symbols/names.h"
#include "druntime/d/runtime_file.h"

namespace dgcx::cli {
namespace {

std::optional<PauseTotals> pauses_on_dgcx(pid_t process) {
  const std::optional<PageCopy> page = try_to_read_page(process);
  if (!page) return {};
  return {{page->figures.collections, page->figures.paused / 1e9, page->figures.longest_pause / 1e9,
           true}};
}

std::optional<PauseTotals> pauses_on_stock(pid_t process, const std::string& file, uint64_t start) {
  constexpr double kTicksPerSecond = 1e7;
  const Binary binary(file);
  const auto read = [&](const std::string& name) -> std::optional<uint64_t> {
    const auto symbol = std::ranges::find_if(binary.symbols(), [&](const Binary::Symbol& each) {
      return each.name.find(name) != std::string::npos &&
             demangle_symbol(std::string(each.name)).ends_with("conservative.gc." + name);
    });
    if (symbol == binary.symbols().end()) return {};
    uint64_t value = 0;
    const iovec here{&value, sizeof value};
    const iovec there{pointer_to(start - binary.start() + symbol->address), sizeof value};
    return process_vm_readv(process, &here, 1, &there, 1, 0) > 0 ? std::optional(value)
                                                                 : std::nullopt;
  };
  const auto count = read("numCollections");
  const auto total = read("pauseTime");
  const auto longest = read("maxPauseTime");
  if (!count || !total || !longest) return {};
  return {{*count, *total / kTicksPerSecond, *longest / kTicksPerSecond}};
}

std::optional<PauseTotals> pauses_on_stock(pid_t process) {
  std::error_code error;
  const std::string program = std::filesystem::read_symlink(folder_of(process) + "exe", error);
  std::ifstream maps(folder_of(process) + "maps");
  for (std::string line; std::getline(maps, line);) {
    std::string skipped;
    uint64_t start = 0;
    uint64_t offset = 0;
    std::istringstream(line) >> std::hex >> start >> skipped >> skipped >> offset;
    const std::filesystem::path file = line.substr(std::min(line.find('/'), line.size()));
    if (offset != 0 || (file != program && !druntime::is_runtime_library(file.filename().string())))
      continue;
    if (const auto found = pauses_on_stock(process, file, start)) return found;
  }
  return {};
}

}  // namespace

std::optional<PauseTotals> pauses_of_family(pid_t child) {
  std::optional<PauseTotals> sum;
  for (const pid_t process : family_of(child)) {
    std::optional<PauseTotals> own = pauses_on_dgcx(process);
    if (!own) own = pauses_on_stock(process);
    if (!own) continue;
    const PauseTotals before = sum.value_or(PauseTotals{});
    sum = {before.collections + own->collections, before.total_seconds + own->total_seconds,
           std::max(before.longest_seconds, own->longest_seconds),
           before.are_dgcxs || own->are_dgcxs};
  }
  return sum;
}

}  // namespace dgcx::cli
