#include <unistd.h>

#include <thread>

#include "arch/linux/cgroup.h"
#include "arch/linux/machine.h"
#include "arch/linux/twin.h"
#include "arch/linux/write_protection.h"
#include "base/math.h"
#include "cli/doctor/finding.h"
#include "cli/launch.h"
#include "cli/show/figures.h"

namespace dgcx::cli {
namespace {

Finding examine_library() {
  try {
    return {"Library", preloaded_library()};
  } catch (const Failure& failure) {
    return {"Library", "cannot be preloaded", failure.what(), true};
  }
}

Finding examine_settings(Options& options) {
  std::string problems;
  const std::string text(options_in_environment());
  options = parse_options(text, [&](const char* problem) {
    problems.append(problems.empty() ? "" : ". ").append(problem);
  });
  if (!problems.empty()) return {"Settings", text, problems, true};
  if (options.use_stock)
    return {"Settings", text, "gc=stock switches dgcx off. Remove it from DGCX_OPTS."};
  return {"Settings", text.empty() ? "the defaults" : text};
}

const char* remedy_for_refusal(std::string_view refusal) {
  if (refusal.find("overcommit") != std::string_view::npos)
    return "Allow userfaultfd, or set vm.overcommit_memory to 0.";
  if (refusal.find("kernel") != std::string_view::npos)
    return "Use Linux 6.8.10 or later, built with userfaultfd.";
  if (refusal.starts_with("/proc")) return "Mount /proc.";
  if (refusal.find("pagemap") != std::string_view::npos)
    return "Set DGCX_OPTS=mode=concurrent, so that tracking starts before the process changes its "
           "user.";
  return "Allow userfaultfd, close_range and ioctl in the seccomp profile of the container or "
         "service, or give it /dev/userfaultfd. Under valgrind or qemu-user there is no remedy.";
}

// Null if it works. Opening gives the thread a descriptor table of its own.
const char* refusal_of(Tracker tracker) {
  const char* refusal = nullptr;
  std::thread([&] {
    arch::OwnMemory memory;
    refusal = tracker == Tracker::kFork ? arch::Twin(memory).open(0)
                                        : arch::WriteProtection(memory).open();
  }).join();
  return refusal;
}

Finding examine_tracking(const Options& options) {
  const Tracker first = options.tracker == Tracker::kFork ? Tracker::kFork : Tracker::kUserfaultfd;
  const char* refusal = refusal_of(first);
  if (refusal == nullptr) {
    return {"Write tracking",
            std::string("works by ") + name_of(first) + ", so large heaps get short pauses"};
  }
  if (options.tracker == Tracker::kAuto && refusal_of(Tracker::kFork) == nullptr) {
    return {"Write tracking",
            std::string("works by fork, since ") + refusal +
                "; large heaps get short pauses, but no minor collections",
            std::string("For minor collections too: ") + remedy_for_refusal(refusal)};
  }
  return {"Write tracking",
          std::string("refused, since ") + refusal + "; every collection stops the world",
          remedy_for_refusal(refusal)};
}

Finding examine_cpus(const arch::CgroupLimits& group) {
  const unsigned usable = arch::usable_cpus();
  if (group.cpus < usable) {
    return {"CPUs",
            std::to_string(group.cpus) + " by the cgroup's quota, of " + std::to_string(usable),
            "For more marking threads, raise the quota: CPUQuota= in systemd, --cpus in Docker."};
  }
  if (usable < sysconf(_SC_NPROCESSORS_ONLN)) {
    return {"CPUs",
            std::to_string(usable) + " by affinity, of " +
                std::to_string(sysconf(_SC_NPROCESSORS_ONLN)),
            "For more marking threads, widen it: taskset, AllowedCPUs= in systemd, --cpuset-cpus "
            "in Docker."};
  }
  return {"CPUs", std::to_string(usable)};
}

Finding examine_memory(const arch::CgroupLimits& group, const Options& options) {
  if (options.limit != 0) {
    return {"Memory", "a soft limit of " + show_bytes(options.limit) + " from DGCX_OPTS",
            options.limit > group.memory
                ? "That is above the cgroup's " + show_bytes(group.memory) + ". Lower it."
                : ""};
  }
  if (group.memory >= arch::memory_size())
    return {"Memory", show_bytes(arch::memory_size()) + " with swap, and no limit"};
  return {"Memory",
          show_bytes(group.memory) +
              " by the cgroup; collections come more often near nine tenths of that",
          "If they cost too much, raise it: MemoryMax= in systemd, --memory in Docker."};
}

Finding examine_address_space() {
  const size_t limit = arch::address_space_limit();
  if (limit == SIZE_MAX) return {"Address space", "no limit"};
  return {"Address space", show_bytes(limit) + ", which bounds the heap",
          "For a larger heap, raise `ulimit -v`, or LimitAS= in systemd."};
}

Finding examine_huge_pages() {
  const auto off = [](const std::string& remedy) {
    return Finding{"Huge pages", "off, so large heaps are marked more slowly", remedy};
  };
  const std::string settings = arch::kHugePageSettings;
  switch (arch::huge_pages()) {
    case arch::HugePages::kAbsent:
      return off("Mount /sys, or use a kernel with transparent huge pages.");
    case arch::HugePages::kOffForAllSizes:
      return off("Write madvise to " + settings + "/enabled.");
    case arch::HugePages::kOffForTheirSize:
      return off("Write madvise to " + settings + "/hugepages-" +
                 std::to_string(arch::huge_page_size() / kKiB) + "kB/enabled.");
    case arch::HugePages::kOffForThisProcess:
      return off("Start the program from a parent that has not set PR_SET_THP_DISABLE.");
    case arch::HugePages::kAllowed:
      break;
  }
  return {"Huge pages", "available"};
}

}  // namespace

std::vector<Finding> examine_system() {
  arch::Cgroups groups;
  groups.locate("");
  const arch::CgroupLimits limits = groups.limits();
  Options options;
  const Finding settings = examine_settings(options);
  return {examine_library(),
          settings,
          examine_tracking(options),
          examine_cpus(limits),
          examine_memory(limits, options),
          examine_address_space(),
          examine_huge_pages()};
}

}  // namespace dgcx::cli
