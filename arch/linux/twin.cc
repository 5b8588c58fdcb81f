#include "arch/linux/twin.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <utility>

#include "arch/linux/mappings.h"
#include "arch/linux/sleeper.h"
#include "base/compiler.h"
#include "base/lines.h"
#include "base/range_queue.h"

namespace dgcx::arch {
namespace {

enum : uint32_t { kStarting, kSettled, kDismissed };

struct Orders {
  pid_t parent;
  uint32_t* word;
  const Range* gap;
  const Range* urgent_end;
  const Range* end;
};

// From here on only the stack, the orders and the mapped files are there. So this calls nothing but
// syscall(), and nothing that a sanitizer has instrumented.
[[noreturn, gnu::noinline]] DGCX_READS_ANY_MEMORY void live_as_twin(Orders orders) {
  syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
  const long score = syscall(SYS_openat, AT_FDCWD, "/proc/self/oom_score_adj", O_WRONLY);
  syscall(SYS_write, score, "1000", 4);
  syscall(SYS_close, score);
  syscall(SYS_prctl, PR_SET_DUMPABLE, 0);
  syscall(SYS_prctl, PR_SET_NAME, "dgcx-twin");
  for (; orders.gap != orders.end; ++orders.gap) {
    uint32_t starting = kStarting;
    if (orders.gap == orders.urgent_end &&
        __atomic_compare_exchange_n(orders.word, &starting, kSettled, false, __ATOMIC_SEQ_CST,
                                    __ATOMIC_SEQ_CST))
      syscall(SYS_futex, orders.word, FUTEX_WAKE, 1);
    syscall(SYS_munmap, orders.gap->begin, orders.gap->end - orders.gap->begin);
  }
  // A parent that has changed its user cannot signal it, even by dying.
  const timespec nap{1, 0};
  while (__atomic_load_n(orders.word, __ATOMIC_SEQ_CST) != kDismissed &&
         syscall(SYS_getppid) == orders.parent)
    syscall(SYS_futex, orders.word, FUTEX_WAIT, kSettled, &nap);
  for (;;) syscall(SYS_exit, 0);
}

size_t faults_of(int who) {
  rusage usage{};
  syscall(SYS_getrusage, who, &usage);
  return usage.ru_minflt;
}

void touch(uintptr_t address) { *pointer_to<volatile char>(address) = 1; }

// Those that nothing else in dgcx makes, in ways that do nothing.
void try_system_calls() {
  faults_of(RUSAGE_SELF);
  syscall(SYS_kill, getpid(), 0);
  syscall(SYS_getppid);
}

// An emulator makes system calls from a stack of its own.
bool is_emulated() {
  const uintptr_t used = look_at_thread(gettid()).stack_pointer;
  return used != 0 && address_of(__builtin_frame_address(0)) - used > 64 * kKiB;
}

const char* what_rules_out_twins() {
  // The twin would unmap the emulator, whose page map may not even be the program's.
  if (is_emulated()) return "userfaultfd is not available, and an emulator runs the program";
  constexpr int kGetMemoryMerge = 68;  // PR_GET_MEMORY_MERGE, from Linux 6.4.
  // A written page could be merged with another, and so be shared again.
  if (prctl(kGetMemoryMerge, 0, 0, 0, 0) > 0) return "the kernel merges the process's pages";
  // The twin would use up what the program may commit.
  const bool overcommits = for_each_line_while("/proc/sys/vm", "overcommit_memory",
                                               [](std::string_view line) { return line != "2"; });
  return overcommits ? nullptr : "the system does not overcommit memory";
}

}  // namespace

const char* Twin::open(uintptr_t guard_hint) {
  const auto attempt = [&] {
    memory_.open();
    what_rules_out_twins();
    try_system_calls();
  };
  if (is_fatal_to(attempt)) return "a seccomp filter forbids a system call that it needs";
  if (const char* refusal = memory_.open()) return refusal;
  if (const char* refusal = what_rules_out_twins()) return refusal;
  if (!map_guards(guard_hint) || !list_needs()) return "there was no memory to track writes with";
  touch(guards_);
  return owns_all_of(canary()) ? nullptr : "the pagemap does not say which pages are shared";
}

bool Twin::map_guards(uintptr_t hint) {
  if (guards_ == 0) {
    const uintptr_t guards = reserve_addresses(hint, 2 * os_page_size());
    if (guards == 0 || !commit_reserved(guards, 2 * os_page_size())) return false;
    guards_ = guards;
  }
  if (word_ == nullptr) word_ = static_cast<Futex*>(map_shared_memory(os_page_size()));
  return word_ != nullptr;
}

bool Twin::list_needs() {
  const uintptr_t stack = address_of(__builtin_frame_address(0));
  needs_.clear();
  return needs_.append(heirlooms_) &&
         needs_.push_back({address_of(word_), address_of(word_) + os_page_size()}) &&
         for_each_mapping([&](const Mapping& mapping) {
           const bool is_stack = mapping.range.begin <= stack && stack < mapping.range.end;
           const bool is_file = mapping.is_private && mapping.name.find('/') == 0;
           return !(is_stack || is_file) || append(needs_, mapping.range);
         });
}

void Twin::forget() {
  if (guards_ != 0) static_cast<void>(heirlooms_.push_back(canary()));
  pid_ = 0;
  guards_ = 0;
  word_ = nullptr;
  needs_ = ranges_ = {};  // They may have been growing.
}

Range Twin::canary() const { return {guards_, guards_ + os_page_size()}; }

// Fills ranges_ with all but what is shared or needed. The guard pages end one of the gaps.
bool Twin::list_gaps(std::span<const Range> shared) {
  const uintptr_t guards_end = guards_ + 2 * os_page_size();
  ranges_.clear();
  if (!ranges_.reserve(shared.size() + needs_.size() + 3)) return false;
  const uintptr_t itself = address_of(ranges_.begin());
  const std::array more{Range{itself, itself + ranges_.mapped_bytes()},
                        Range{guards_end, guards_end}};
  if (!ranges_.append(shared) || !ranges_.append(needs_) || !ranges_.append(more)) return false;
  std::ranges::sort(ranges_, {}, &Range::begin);
  uintptr_t kept_end = 0;
  size_t count = 0;
  for (const Range kept : ranges_) {
    if (kept.begin > kept_end) ranges_[count++] = {kept_end, kept.begin};
    kept_end = std::max(kept_end, kept.end);
  }
  ranges_.resize(count);
  return ranges_.push_back({kept_end, std::bit_ceil(kept_end) - os_page_size()});
}

bool Twin::begin(std::span<const Range> shared) {
  end();
  if (!list_gaps(shared)) return false;
  const Range* urgent_end = std::ranges::upper_bound(ranges_, guards_, {}, &Range::begin);
  const Orders orders{getpid(), reinterpret_cast<uint32_t*>(word_), ranges_.begin(), urgent_end,
                      ranges_.end()};
  *word_ = kStarting;
  touch(guards_);  // An earlier child may share it.
  // A debugger would take a child that sends no signal for a thread.
  const long child = syscall(SYS_clone, CLONE_UNTRACED, 0, 0, 0, 0);
  if (child == 0) {
    memory_.close();
    live_as_twin(orders);
  }
  if (child < 0) return false;
  pid_ = static_cast<pid_t>(child);
  const timespec patience{0, 3'000'000};
  syscall(SYS_futex, word_, FUTEX_WAIT, kStarting, &patience);
  has_tripped();
  has_seen_fork_ = false;
  faults_at_begin_ = faults_of(RUSAGE_SELF);
  return true;
}

void Twin::end() {
  if (!is_alive()) return;
  const pid_t twin = std::exchange(pid_, 0);
  *word_ = kDismissed;
  syscall(SYS_futex, word_, FUTEX_WAKE, 1);
  // Unless it is still a child, its number may be another process's.
  if (syscall(SYS_wait4, twin, nullptr, __WCLONE | WNOHANG, nullptr) != 0) return;
  syscall(SYS_kill, twin, SIGKILL);  // It may have been stopped.
  syscall(SYS_wait4, twin, nullptr, __WCLONE, nullptr);
}

size_t Twin::copied_bytes() const {
  return (faults_of(RUSAGE_SELF) - faults_at_begin_) * os_page_size();
}

bool Twin::has_tripped() {
  faults_of(RUSAGE_THREAD);  // This may take faults of its own.
  const size_t before = faults_of(RUSAGE_THREAD);
  touch(guards_ + os_page_size());
  const bool has_tripped = faults_of(RUSAGE_THREAD) != before;
  has_seen_fork_ |= has_tripped;
  return has_tripped;
}

void Twin::find_written(std::span<const Range> parts, RangeVisitor visit) {
  ranges_.clear();
  has_tripped();
  const bool is_known = is_alive() && owns_all_of(canary()) &&
                        std::ranges::all_of(parts,
                                            [&](Range part) {
                                              return part.end > guards_ && has_seen_fork_
                                                         ? append(ranges_, part)
                                                         : list_own_pages(part);
                                            }) &&
                        !has_tripped();
  for (const Range range : is_known ? std::span<const Range>(ranges_) : parts)
    visit(range.begin, range.end);
}

// Adds to ranges_ every page that is not known to be shared with the twin.
bool Twin::list_own_pages(Range range) {
  constexpr uint64_t kTelling = OwnMemory::kPresent | OwnMemory::kOfFile | OwnMemory::kExclusive;
  const size_t page_size = os_page_size();
  std::array<uint64_t, 4096> room;
  for (uintptr_t at = range.begin; at < range.end;) {
    const std::span entries(room.data(), std::min(room.size(), (range.end - at) / page_size));
    if (!memory_.describe(at, entries)) return false;
    for (const uint64_t entry : entries) {
      if ((entry & kTelling) != OwnMemory::kPresent && !append(ranges_, {at, at + page_size}))
        return false;
      at += page_size;
    }
  }
  return true;
}

bool Twin::owns_all_of(Range range) const {
  constexpr uint64_t kOwn = OwnMemory::kPresent | OwnMemory::kExclusive;
  std::array<uint64_t, 512> room;
  const std::span entries(room.data(), range.size() / os_page_size());
  return entries.size() <= room.size() && memory_.describe(range.begin, entries) &&
         std::ranges::all_of(entries, [](uint64_t entry) { return (entry & kOwn) == kOwn; });
}

}  // namespace dgcx::arch
