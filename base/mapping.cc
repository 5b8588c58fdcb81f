#include "base/mapping.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/errno_guard.h"
#include "base/math.h"

namespace dgcx {
namespace {

constexpr int kReadWrite = PROT_READ | PROT_WRITE;

void* map_anonymous(uintptr_t address, size_t size, int protection, int flags) {
  const ErrnoGuard errno_guard;
  void* memory =
      mmap(pointer_to(address), size, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  return memory == MAP_FAILED ? nullptr : memory;
}

Committed map_exactly(uintptr_t address, size_t size, int protection) {
  const ErrnoGuard errno_guard;
  void* memory = mmap(pointer_to(address), size, protection,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
  if (address_of(memory) == address) return Committed::kYes;
  if (memory == MAP_FAILED) return errno == EEXIST ? Committed::kInUse : Committed::kNoMemory;
  munmap(memory, size);  // The flag was taken as a hint.
  return Committed::kInUse;
}

bool advise(uintptr_t address, size_t size, int advice) {
  const ErrnoGuard errno_guard;
  return madvise(pointer_to(address), size, advice) == 0;
}

}  // namespace

size_t os_page_size() { return getpagesize(); }

void* map_memory(size_t size) { return map_anonymous(0, size, kReadWrite, 0); }

void* map_shared_memory(size_t size) {
  const ErrnoGuard errno_guard;
  void* memory = mmap(nullptr, size, kReadWrite, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  return memory == MAP_FAILED ? nullptr : memory;
}

void* remap_memory(void* memory, size_t old_size, size_t new_size) {
  const ErrnoGuard errno_guard;
  void* moved = mremap(memory, old_size, new_size, MREMAP_MAYMOVE);
  return moved == MAP_FAILED ? nullptr : moved;
}

void* map_file(int descriptor, size_t size) {
  const ErrnoGuard errno_guard;
  void* memory = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  return memory == MAP_FAILED ? nullptr : memory;
}

bool unmap_memory(void* memory, size_t size) {
  const ErrnoGuard errno_guard;
  return munmap(memory, size) == 0;
}

uintptr_t reserve_addresses(uintptr_t hint, size_t size) {
  // Without MAP_NORESERVE the kernel accounts for each commit, and so refuses an absurd one.
  const uintptr_t address = address_of(map_anonymous(hint, size, PROT_NONE, 0));
  if (address != 0) advise(address, size, MADV_DONTDUMP);
  return address;
}

bool commit_reserved(uintptr_t address, size_t size) {
  if (!protect_pages(address, size, kReadWrite)) return false;
  advise(address, size, MADV_DODUMP);
  return true;
}

bool reserve_again(uintptr_t address, size_t size) {
  if (map_anonymous(address, size, PROT_NONE, MAP_FIXED) == nullptr) return false;
  advise(address, size, MADV_DONTDUMP);
  return true;
}

bool protect_pages(uintptr_t address, size_t size, int protection) {
  const ErrnoGuard errno_guard;
  return mprotect(pointer_to(address), size, protection) == 0;
}

Committed commit_unreserved(uintptr_t address, size_t size) {
  return map_exactly(address, size, kReadWrite);
}

bool are_addresses_vacant(uintptr_t address, size_t size) {
  const Committed outcome = map_exactly(address, size, PROT_NONE);
  if (outcome == Committed::kYes) unmap_memory(pointer_to(address), size);
  return outcome != Committed::kInUse;
}

void prefer_huge_pages(uintptr_t address, size_t size) { advise(address, size, MADV_HUGEPAGE); }

void avoid_huge_pages(uintptr_t address, size_t size) { advise(address, size, MADV_NOHUGEPAGE); }

void restore_huge_page(uintptr_t address, size_t size) {
  constexpr int kCollapse = 25;  // MADV_COLLAPSE, which older headers lack.
  advise(address, size, kCollapse);
}

bool discard_pages(uintptr_t address, size_t size) {
  constexpr int kEvenIfLocked = 24;  // MADV_DONTNEED_LOCKED, from Linux 5.18.
  return advise(address, size, MADV_DONTNEED) || advise(address, size, kEvenIfLocked);
}

}  // namespace dgcx
