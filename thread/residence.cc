#include "thread/residence.h"

#include <dlfcn.h>

#include <atomic>

#include "base/lock_order.h"

namespace dgcx::thread {
namespace {

constinit std::atomic<void*> g_pin{nullptr};
constinit std::atomic<bool> g_unpinned{false};

// Null in the main program, which cannot be opened by name and needs no pin.
void* open_self(int flags) {
  expect_to_take(Rank::kLoader);
  Dl_info self{};
  if (dladdr(&g_pin, &self) == 0) return nullptr;
  void* handle = dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | flags);
  if (handle == nullptr) dlerror();
  return handle;
}

}  // namespace

void pin_code() {
  g_unpinned = false;
  if (g_pin == nullptr) g_pin = open_self(0);
}

bool is_unpinned() { return g_unpinned; }

void pin_code_for_good() { open_self(RTLD_NODELETE); }

void unpin_code() {
  g_unpinned = g_pin != nullptr;
  if (g_unpinned) dlclose(g_pin.exchange(nullptr));
}

}  // namespace dgcx::thread
