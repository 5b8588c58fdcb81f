// The static data and thread-local storage of the program and its libraries.
#pragma once

#include <optional>

#include "thread/world.h"

namespace dgcx::thread {

struct LoadedObject {
  const char* path = "";  // Empty for the program itself.
  uintptr_t segment = 0;  // The start of the one that was asked about, or 0 if there is none.
  size_t tls_module = 0;
  size_t tls_size = 0;
};

// The object that holds this address. Takes the loader's lock, unless libc can tell without it that
// there is none.
LoadedObject object_at(uintptr_t address);

// Calls write(), with the page at this address writable even if the loader has made it read-only.
// False if that cannot be done.
bool with_page_writable(uintptr_t address, FunctionRef<void()> write);

// Runs body() with the loader's lock held, which must come before any of dgcx's. A world that is
// stopped in there has no thread halfway through dlopen() or dlclose(), and nothing is unmapped.
void with_loader_locked(FunctionRef<void()> body);

// These need that lock. The second is for every attached thread, while they are suspended.
void scan_static_data(RangeVisitor visit);
void scan_thread_locals(RangeVisitor visit);

// Where a suspended thread, or this one, has the `size` bytes of a module's TLS. 0 if it has none.
uintptr_t thread_local_block(pthread_t thread, size_t module, size_t size);

// How far from its handle every thread has them, if this thread knows them to be in static TLS.
std::optional<ptrdiff_t> static_block_offset(size_t module, size_t size);

// No less than each new thread gets. Takes the loader's lock.
size_t total_tls_size();

// Whether libc keeps TLS where scan_thread_locals() looks for it.
bool can_find_thread_locals();

}  // namespace dgcx::thread
