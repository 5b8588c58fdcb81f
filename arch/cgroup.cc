#include "arch/cgroup.h"

#include <algorithm>
#include <cstdio>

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

  bool shows(std::string_view path) const {
    return has_prefix(path, group) && (path.size() == group.size() || path[group.size()] == '/');
  }
};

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
      if (mount_length != 0 || !mount.serves(controller) || !mount.shows(path)) return;
      path.remove_prefix(mount.group.size());
      const size_t length = std::snprintf(folder.data(), folder.size(), "%s%.*s%.*s", root,
                                          static_cast<int>(mount.point.size()), mount.point.data(),
                                          static_cast<int>(path.size()), path.data());
      if (length < folder.size()) mount_length = length - path.size();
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
  memory_.for_each_level(
      [&](std::string_view folder) { limit_memory(number_in(folder, "memory.limit_in_bytes")); });
  cpu_.for_each_level([&](std::string_view folder) {
    limit_cpus(number_in(folder, "cpu.cfs_quota_us"), number_in(folder, "cpu.cfs_period_us"));
  });
  return limits;
}

}  // namespace dgcx::arch
