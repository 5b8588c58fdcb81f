#include "thread/ring_watch.h"

#include <atomic>
#include <cstring>

#include "base/math.h"
#include "thread/imports.h"

namespace dgcx::thread {
namespace {

using Syscall = long(long, ...);

constinit Syscall* g_syscall = nullptr;
constinit std::atomic<bool> g_has_made_ring{false};

// A variadic call passes its integers in the same way.
long watched_syscall(long number, long a, long b, long c, long d, long e, long f) {
  constexpr long kSetUpRing = 425;  // io_uring_setup on every CPU, which old headers lack.
  if (number != kSetUpRing) return g_syscall(number, a, b, c, d, e, f);
  struct Parameters {
    uint32_t entries[2];
    uint32_t flags;
  };
  constexpr uint32_t kIsNotMapped = 1 << 14;  // IORING_SETUP_NO_MMAP
  const long ring = g_syscall(number, a, b);
  if (ring >= 0 && (pointer_to<Parameters>(b)->flags & kIsNotMapped) != 0) g_has_made_ring = true;
  return ring;
}

}  // namespace

void watch_for_unmapped_rings() {
  if (!came_with_process()) return;
  void* original = global_symbol("syscall");
  g_syscall = reinterpret_cast<Syscall*>(original);
  for_each_import([&](const Import& import) {
    // A program that is not position-independent may stand in for the function with its own stub.
    const bool is_stub = address_of(original) - import.object.begin < import.object.size();
    if (std::strcmp(import.name, "syscall") == 0 && !is_stub)
      redirect(import, original, reinterpret_cast<const void*>(watched_syscall));
  });
}

bool has_made_unmapped_ring() { return g_has_made_ring; }

}  // namespace dgcx::thread
