#include "arch/linux/cgroup.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <memory>

#include "base/math.h"

namespace dgcx::arch {
namespace {

// A made-up tree in a temporary folder.
class Cgroup : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(root_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(root_); }

  void write(const std::string& file, const std::string& text) {
    const std::filesystem::path path = root_ + file;
    create_directories(path.parent_path());
    std::ofstream(path) << text << '\n';
  }

  void use_version_2(const std::string& group) {
    write("/proc/self/cgroup", "0::" + group);
    write("/proc/self/mountinfo",
          "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n"
          "30 22 0:26 / /sys/fs/cgroup rw,nosuid shared:4 master:2 - cgroup2 cgroup2 rw");
  }

  CgroupLimits limits() { return limits_by(*std::make_unique<Cgroups>()); }

  CgroupLimits limits_by(Cgroups& cgroups) {
    cgroups.locate(root_.c_str());
    return cgroups.limits();
  }

 private:
  std::string root_ = testing::TempDir() + "dgcx-cgroup-XXXXXX";
};

TEST_F(Cgroup, WithoutFilesThereIsNoLimit) {
  EXPECT_EQ(limits(), CgroupLimits{});
  use_version_2("/missing");
  EXPECT_EQ(limits(), CgroupLimits{});
}

TEST_F(Cgroup, TheTightestAncestorCounts) {
  use_version_2("/a.slice/my app:1.service");
  write("/sys/fs/cgroup/a.slice/my app:1.service/memory.max", "max");
  write("/sys/fs/cgroup/a.slice/my app:1.service/cpu.max", "350000 100000");
  write("/sys/fs/cgroup/a.slice/memory.max", "1073741824");
  write("/sys/fs/cgroup/a.slice/cpu.max", "max 100000");
  write("/sys/fs/memory.max", "1");
  EXPECT_EQ(limits(), (CgroupLimits{kGiB, 3}));
  write("/sys/fs/cgroup/a.slice/my app:1.service/memory.high", "1048576");
  EXPECT_EQ(limits().memory, kMiB);
}

TEST_F(Cgroup, AContainerSeesItsOwnGroupAsTheRoot) {
  use_version_2("/");
  write("/sys/fs/cgroup/memory.max", "536870912");
  write("/sys/fs/cgroup/cpu.max", "20000 100000");
  EXPECT_EQ(limits(), (CgroupLimits{512 * kMiB, 1}));
}

TEST_F(Cgroup, Version1HasAMountForEachController) {
  write("/proc/self/cgroup",
        "5:cpuset:/other\n4:cpu,cpuacct:/docker/12\n3:memory:/docker/12/job\n0::/");
  write("/proc/self/mountinfo",
        "31 30 0:27 / /cg/cpuset ro - cgroup cgroup rw,cpuset\n"
        "32 30 0:28 /docker/1 /cg/wrong ro - cgroup cgroup rw,cpu,cpuacct\n"
        "33 30 0:28 /docker/12 /cg/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n"
        "34 30 0:29 /docker/12 /cg/memory ro - cgroup cgroup rw,memory");
  write("/cg/cpu,cpuacct/cpu.cfs_quota_us", "-1");
  write("/cg/cpu,cpuacct/cpu.cfs_period_us", "50000");
  write("/cg/memory/job/memory.limit_in_bytes", "9223372036854771712");
  EXPECT_EQ(limits(), CgroupLimits{});
  write("/cg/cpu,cpuacct/cpu.cfs_quota_us", "100000");
  write("/cg/memory/job/memory.limit_in_bytes", "1073741824");
  EXPECT_EQ(limits(), (CgroupLimits{kGiB, 2}));
}

TEST_F(Cgroup, Version1KnowsWhichAncestorsCount) {
  write("/proc/self/cgroup", "3:memory:/pod/12/job");
  write("/proc/self/mountinfo", "34 30 0:29 /pod/12 /cg ro - cgroup cgroup rw,memory");
  write("/cg/job/memory.limit_in_bytes", "9223372036854771712");
  write("/cg/job/memory.stat",
        "cache 4096\nhierarchical_memory_limit 1073741824\nhierarchical_memsw_limit 2147483648");
  EXPECT_EQ(limits().memory, kGiB);
  // As with use_hierarchy off.
  write("/cg/memory.limit_in_bytes", "1048576");
  write("/cg/job/memory.stat", "hierarchical_memory_limit 9223372036854771712");
  EXPECT_EQ(limits(), CgroupLimits{});
}

TEST_F(Cgroup, OnlyMountinfoHasEscapes) {
  write("/proc/self/cgroup", R"(0::/my vm\x2d1.scope/a\040b)");
  write("/proc/self/mountinfo",
        R"(30 22 0:26 /my\040vm\134x2d1.scope /c\040g\011\012\134040 rw - cgroup2 none rw)");
  write("/c g\t\n\\040/a\\040b/cpu.max", "200000 100000");
  write("/c g\t\n\\040/memory.max", "1073741824");
  write("/memory.max", "1");
  EXPECT_EQ(limits(), (CgroupLimits{kGiB, 2}));
}

TEST_F(Cgroup, AGroupOutsideTheNamespaceIsNotUnderItsRoot) {
  use_version_2("/../other");
  write("/sys/fs/cgroup/memory.max", "1073741824");
  EXPECT_EQ(limits(), CgroupLimits{});
}

TEST_F(Cgroup, AMountCoversAnEarlierOne) {
  write("/proc/self/cgroup", "0::/pod/job");
  write("/proc/self/mountinfo",
        "30 22 0:26 / /cg rw - cgroup2 none rw\n"
        "31 30 0:26 /pod /cg rw - cgroup2 none rw");
  write("/cg/job/memory.max", "1073741824");
  EXPECT_EQ(limits().memory, kGiB);
}

TEST_F(Cgroup, TheMountThatShowsMostAncestorsIsUsed) {
  write("/proc/self/cgroup", "0::/pod/job");
  write("/proc/self/mountinfo",
        "30 22 0:26 /pod/job /own rw - cgroup2 none rw\n"
        "31 22 0:26 / /all rw - cgroup2 none rw\n"
        "32 22 0:26 /pod/job /again rw - cgroup2 none rw");
  write("/all/pod/memory.max", "1073741824");
  EXPECT_EQ(limits().memory, kGiB);
}

TEST_F(Cgroup, AProcessCanBeMoved) {
  Cgroups cgroups;
  write("/sys/fs/cgroup/b/memory.max", "1073741824");
  use_version_2("/a");
  EXPECT_EQ(limits_by(cgroups), CgroupLimits{});
  use_version_2("/b");
  EXPECT_EQ(limits_by(cgroups).memory, kGiB);
}

TEST_F(Cgroup, NonsenseIsNoLimit) {
  use_version_2("/");
  write("/sys/fs/cgroup/memory.max", "many");
  write("/sys/fs/cgroup/cpu.max", "100000 0");
  EXPECT_EQ(limits(), CgroupLimits{});
}

}  // namespace
}  // namespace dgcx::arch
