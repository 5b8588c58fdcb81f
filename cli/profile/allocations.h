// A profile, as read from its file: what was allocated from each stack, by type.
#pragma once

#include "cli/symbols/call_site.h"

namespace dgcx::cli {

// Estimates.
struct Amount {
  double bytes = 0;
  double blocks = 0;

  Amount& operator+=(const Amount& more) {
    bytes += more.bytes;
    blocks += more.blocks;
    return *this;
  }
};

struct AllocationGroup {
  std::vector<size_t> stack;  // Locations, innermost first, without dgcx's own.
  std::string type;
  Amount allocated;
  Amount live;
  Amount at_peak;
};

struct Allocations {
  Origin origin;
  Modules modules;
  std::vector<Location> locations;
  std::vector<AllocationGroup> groups;
  uint64_t sample_count = 0;
  uint64_t length = 0;  // In microseconds.
  bool has_exit = false;

  // Blocks are live as of this collection.
  struct Collection {
    uint64_t time;
    bool is_full;
    bool is_at_exit;
  };
  std::optional<Collection> last_collection;
  // The full one that found most live, unless the last found about as much.
  std::optional<Collection> peak;
};

Allocations read_allocations(const std::filesystem::path& path);

}  // namespace dgcx::cli
