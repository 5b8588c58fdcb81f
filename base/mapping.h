// Every memory system call that the library makes. None changes errno, and each reports failure
// to its caller.
#pragma once

#include <cstddef>
#include <cstdint>

namespace dgcx {

size_t os_page_size();

// Zeroed, writable memory, or null.
void* map_memory(size_t size);
// Likewise, and a child shares it.
void* map_shared_memory(size_t size);
// Grows or shrinks private memory, perhaps moving it. Null leaves it as it was.
void* remap_memory(void* memory, size_t old_size, size_t new_size);
// The start of a file, read-only. Or null.
void* map_file(int descriptor, size_t size);
bool unmap_memory(void* memory, size_t size);

// Inaccessible address space that is left out of core dumps, near `hint` if that is free. Or 0.
uintptr_t reserve_addresses(uintptr_t hint, size_t size);
// Makes part of a reservation usable.
bool commit_reserved(uintptr_t address, size_t size);
// Undoes that, and drops the contents.
bool reserve_again(uintptr_t address, size_t size);
enum class Committed : uint8_t { kYes, kNoMemory, kInUse };
// Maps usable memory at exactly this unreserved address.
Committed commit_unreserved(uintptr_t address, size_t size);
// True as well if a limit keeps the system from saying.
bool are_addresses_vacant(uintptr_t address, size_t size);
// `protection` is as for mprotect.
bool protect_pages(uintptr_t address, size_t size, int protection);

void prefer_huge_pages(uintptr_t address, size_t size);
void avoid_huge_pages(uintptr_t address, size_t size);
// Joins small pages into a huge one. It fills any holes, and overrides the system's settings.
void restore_huge_page(uintptr_t address, size_t size);
// Gives the pages back to the system, even if they are locked. On success they read as zero.
bool discard_pages(uintptr_t address, size_t size);

}  // namespace dgcx
