#include "arch/linux/cgroup.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>

#include "base/lines.h"
#include "base/text.h"

namespace dgcx::arch {
namespace {

bool lists(std::string_view list, std::string_view name) {
  while (!list.empty()) {
    if (take_until(list, ",") == name) return true;
  }
  return false;
}

// In mountinfo, a path's spaces, tabs, newlines and backslashes are a backslash and three octal
// digits.
char take_unescaped(std::string_view& field) {
  const auto is_octal = [&](size_t at) { return field[at] >= '0' && field[at] <= '7'; };
  const bool is_escape =
      field.size() >= 4 && field[0] == '\\' && is_octal(1) && is_octal(2) && is_octal(3);
  const char taken =
      is_escape ? (field[1] - '0') * 64 + (field[2] - '0') * 8 + (field[3] - '0') : field[0];
  field.remove_prefix(is_escape ? 4 : 1);
  return taken;
}

// The rest of `path`, if it starts with what this field of mountinfo stands for.
std::optional<std::string_view> after(std::string_view field, std::string_view path) {
  for (; !field.empty(); path.remove_prefix(1)) {
    if (path.empty() || take_unescaped(field) != path[0]) return {};
  }
  return path;
}

struct Mount {
  std::string_view group;  // The one that appears at the mount point.
  std::string_view point;
  std::string_view type;
  std::string_view options;

  // From a line of mountinfo: "ID PARENT DEVICE GROUP POINT ... - TYPE SOURCE OPTIONS".
  explicit Mount(std::string_view line) {
    for (int field = 0; field < 4; ++field) group = take_until(line, " ");
    point = take_until(line, " ");
    while (!line.empty() && take_until(line, " ") != "-") {
    }
    type = take_until(line, " ");
    take_until(line, " ");
    options = line;
    if (group == "/") group = {};
  }

  bool serves(std::string_view controller) const {
    return controller.empty() ? type == "cgroup2" : type == "cgroup" && lists(options, controller);
  }

  // Where a group is below the mount point, if it is there at all. The path of a group outside the
  // process's cgroup namespace goes up through "..".
  std::optional<std::string_view> place_of(std::string_view path) const {
    const std::optional<std::string_view> rest = after(group, path);
    if (!rest || rest->empty()) return rest;
    return (*rest)[0] != '/' || *rest == "/.." || has_prefix(*rest, "/../") ? std::nullopt : rest;
  }
};

// Returns the length without `place`, or 0, changing nothing, if it might not fit.
size_t write_path(std::span<char> out, std::string_view root, std::string_view point,
                  std::string_view place) {
  if (root.size() + point.size() + place.size() >= out.size()) return 0;
  char* end = std::ranges::copy(root, out.data()).out;
  while (!point.empty()) *end++ = take_unescaped(point);
  *std::ranges::copy(place, end).out = '\0';
  return end - out.data();
}

// Changes when the process moves to other groups.
uint64_t hash_of_membership(const char* root) {
  uint64_t hash = 0;
  for_each_line(root, "proc/self/cgroup", [&](std::string_view line) {
    for (const char c : line) hash = hash * 1'000'003 + c;
  });
  return hash;
}

// The kernel's own answer for a group of version 1. It covers the ancestors that a container cannot
// see, and leaves out those whose limit is not hierarchical.
std::optional<size_t> hierarchical_limit_in(std::string_view folder) {
  std::optional<size_t> limit;
  for_each_line(folder, "memory.stat", [&](std::string_view line) {
    if (take_until(line, " ") == "hierarchical_memory_limit") limit = parse_count(line);
  });
  return limit;
}

// A field of a file's one line. "max" and "-1", which mean no limit, are SIZE_MAX.
size_t number_in(std::string_view folder, const char* file, int field = 0) {
  size_t number = SIZE_MAX;
  for_each_line(folder, file, [&](std::string_view line) {
    for (int i = 0; i < field; ++i) take_until(line, " ");
    number = parse_count(take_until(line, " ")).value_or(SIZE_MAX);
  });
  return number;
}

}  // namespace

void Cgroups::Group::locate(const char* root, std::string_view controller) {
  mount_length = 0;
  // "ID:CONTROLLERS:PATH"
  for_each_line(root, "proc/self/cgroup", [&](std::string_view path) {
    take_until(path, ":");
    const std::string_view controllers = take_until(path, ":");
    if (controllers != controller && !lists(controllers, controller)) return;
    for_each_line(root, "proc/self/mountinfo", [&](std::string_view line) {
      const Mount mount(line);
      const std::optional<std::string_view> place = mount.place_of(path);
      if (!mount.serves(controller) || !place) return;
      if (mount_length != 0) {
        // A later mount is better if it covers the chosen one, or shows more ancestors.
        const std::string_view chosen(folder.data() + strlen(root), mount_length - strlen(root));
        const bool covers = after(mount.point, chosen) == "";
        if (!covers && place->size() <= strlen(folder.data() + mount_length)) return;
      }
      if (const size_t length = write_path(folder, root, mount.point, *place))
        mount_length = length;
    });
  });
}

template <typename Visit>
void Cgroups::Group::for_each_level(Visit visit) const {
  if (mount_length == 0) return;
  for (std::string_view level = folder.data();; level = {level.data(), level.rfind('/')}) {
    visit(level);
    if (level.size() <= mount_length) return;
  }
}

void Cgroups::locate(const char* root) {
  // Reading the mounts can take milliseconds.
  const uint64_t membership = hash_of_membership(root);
  if (membership == 0 || membership == membership_) return;
  membership_ = membership;
  unified_.locate(root, "");
  memory_.locate(root, "memory");
  cpu_.locate(root, "cpu");
}

CgroupLimits Cgroups::limits() const {
  CgroupLimits limits;
  const auto limit_memory = [&](size_t bytes) {
    // Version 1 writes "no limit" as nearly 2^63.
    if (bytes < size_t{1} << 62) limits.memory = std::min(limits.memory, bytes);
  };
  const auto limit_cpus = [&](size_t quota, size_t period) {
    if (quota != SIZE_MAX && period != SIZE_MAX && period != 0)
      limits.cpus = std::clamp<size_t>(quota / period, 1, limits.cpus);
  };
  unified_.for_each_level([&](std::string_view folder) {
    limit_memory(std::min(number_in(folder, "memory.max"), number_in(folder, "memory.high")));
    limit_cpus(number_in(folder, "cpu.max"), number_in(folder, "cpu.max", 1));
  });
  bool knows_ancestors = false;
  memory_.for_each_level([&](std::string_view folder) {
    if (knows_ancestors) return;
    const std::optional<size_t> limit = hierarchical_limit_in(folder);
    knows_ancestors = limit.has_value();
    limit_memory(limit ? *limit : number_in(folder, "memory.limit_in_bytes"));
  });
  cpu_.for_each_level([&](std::string_view folder) {
    limit_cpus(number_in(folder, "cpu.cfs_quota_us"), number_in(folder, "cpu.cfs_period_us"));
  });
  return limits;
}

}  // namespace dgcx::arch
