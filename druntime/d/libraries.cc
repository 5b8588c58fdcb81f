#include "druntime/d/libraries.h"

#include <algorithm>

#include "base/mapped_vector.h"
#include "druntime/d/exit.h"
#include "druntime/d/runtime.h"
#include "gcx/collector.h"
#include "thread/loaded_objects.h"

namespace dgcx::druntime {
namespace {

struct Library {
  uintptr_t data;  // The start of one of its segments.
  size_t tls_module;
  size_t tls_size;
  std::optional<ptrdiff_t> static_offset;
  // In the runtime itself: where in its thread-local data the latest exception is.
  std::optional<size_t> exception_offset;

  // Or 0.
  uintptr_t block_of(pthread_t thread) const {
    return static_offset ? thread + *static_offset
                         : thread::thread_local_block(thread, tls_module, tls_size);
  }
};

// The roots' lock guards both. A library is listed once for each of its segments.
constinit MappedVector<Library> g_libraries;
bool g_is_list_whole = true;

Library* find_library(const void* data) {
  return std::ranges::find(g_libraries, address_of(data), &Library::data);
}

// Fibers swap that variable through a function, which shows where it is.
DGCX_READS_ANY_MEMORY std::optional<size_t> find_exception_offset(const Library& library) {
  const Symbol name = g_runtime.symbols[Symbol::kSwapDwarfExceptions] != nullptr
                          ? Symbol::kSwapDwarfExceptions
                          : Symbol::kSwapExceptions;
  auto* swap = g_runtime.function<const void*(const void*)>(name);
  if (swap == nullptr) return {};
  const void* const marker = &g_is_list_whole;
  const void* real = swap(marker);
  const auto* words = pointer_to<const AnyWord>(library.block_of(pthread_self()));
  const size_t count = words == nullptr ? 0 : library.tls_size / kWordSize;
  size_t index = 0;
  while (index != count && words[index] != address_of(marker)) ++index;
  swap(real);
  return index == count ? std::nullopt : std::optional(index * kWordSize);
}

}  // namespace

void note_added_range(const void* begin) {
  const thread::LoadedObject object = thread::object_at(address_of(begin));
  if (begin == nullptr || object.segment != address_of(begin)) return;
  Library library{object.segment, object.tls_module, object.tls_size, {}, {}};
  if (library.tls_size != 0) {
    library.static_offset = thread::static_block_offset(library.tls_module, library.tls_size);
    const uintptr_t code = address_of(g_runtime.symbols[Symbol::kGetThis]);
    if (thread::object_at(code).tls_module == library.tls_module)
      library.exception_offset = find_exception_offset(library);
  }
  gcx::with_roots_locked([&] {
    if (find_library(begin) == g_libraries.end()) g_is_list_whole &= g_libraries.push_back(library);
  });
}

void note_removed_range(const void* begin) {
  bool is_library = false;
  gcx::with_roots_locked([&] { is_library = find_library(begin) != g_libraries.end(); });
  if (!is_library) return;
  g_exit.note_library_ending();
  gcx::with_roots_locked([&] {
    if (Library* found = find_library(begin); found != g_libraries.end())
      g_libraries.resize(std::copy(found + 1, g_libraries.end(), found) - g_libraries.begin());
  });
}

void forget_libraries() {
  g_libraries.clear();
  g_is_list_whole = true;
}

bool knows_thread_locals() { return g_is_list_whole && !g_libraries.empty(); }

void for_each_thread_local_block(pthread_t thread, RangeVisitor visit) {
  size_t last_module = 0;
  for (const Library& library : g_libraries) {
    if (library.tls_size == 0 || library.tls_module == last_module) continue;
    last_module = library.tls_module;
    if (const uintptr_t block = library.block_of(thread)) visit(block, block + library.tls_size);
  }
}

DGCX_READS_ANY_MEMORY const void* latest_exception_of(pthread_t thread) {
  for (const Library& library : g_libraries) {
    if (!library.exception_offset) continue;
    const uintptr_t block = library.block_of(thread);
    return block == 0 ? nullptr : *pointer_to<const void*>(block + *library.exception_offset);
  }
  return nullptr;
}

}  // namespace dgcx::druntime
