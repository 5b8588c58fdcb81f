// The limits that control groups, of version 1 or 2, put on this process.
#pragma once

#include <array>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace dgcx::arch {

struct CgroupLimits {
  size_t memory = SIZE_MAX;
  unsigned cpus = UINT_MAX;  // The whole CPUs that the quota pays for, and at least one.

  bool operator==(const CgroupLimits&) const = default;
};

// Takes no lock and little stack.
class Cgroups {
 public:
  // Finds the process's groups, unless it is still in the same ones. `root` goes before every path,
  // and is empty outside tests.
  void locate(const char* root);

  // The tightest limits of those groups and their ancestors. What cannot be read is no limit.
  CgroupLimits limits() const;

 private:
  struct Group {
    std::array<char, PATH_MAX> folder{};
    size_t mount_length = 0;  // The part of `folder` above which there are no groups.

    // An empty `controller` stands for version 2.
    void locate(const char* root, std::string_view controller);
    template <typename Visit>
    void for_each_level(Visit visit) const;
  };

  uint64_t membership_ = 0;
  Group unified_;
  Group memory_;
  Group cpu_;
};

}  // namespace dgcx::arch
