#include "thread/wrappers/next_definition.h"

#include <dlfcn.h>
#include <link.h>

#include <cerrno>

#include "base/errno_guard.h"
#include "base/math.h"
#include "base/text.h"
#include "thread/loaded_objects.h"

namespace dgcx::thread {
namespace {

long not_implemented() {
  errno = ENOSYS;
  return -1;
}

bool is_in(const void* address, std::string_view library) {
  return file_name_has_prefix(object_at(address_of(address)).path, library);
}

}  // namespace

void* NextDefinition::find_in(void* scope) const {
  void* found = *version_ != '\0' ? dlvsym(scope, name_, version_) : dlsym(scope, name_);
  if (found == nullptr) dlerror();
  return found;
}

void* NextDefinition::resolve() {
  const ErrnoGuard errno_guard;
  void* found = find_in(RTLD_NEXT);
  // A program that has dgcx linked in may have it preloaded too. That copy serves no runtime.
  Dl_info symbol{};
  void* object = nullptr;
  if (is_in(found, "libdgcx.so") && dladdr1(found, &symbol, &object, RTLD_DL_LINKMAP) != 0) {
    for (auto* next = static_cast<link_map*>(object); (next = next->l_next) != nullptr;) {
      void* handle = dlopen(next->l_name, RTLD_LAZY | RTLD_NOLOAD);
      found = handle == nullptr ? nullptr : find_in(handle);
      if (handle != nullptr) dlclose(handle);
      if (object_at(address_of(found)).path == next->l_name) break;
      found = nullptr;
    }
    dlerror();
  }
  if (found == nullptr) found = reinterpret_cast<void*>(not_implemented);
  address_.store(found, std::memory_order_relaxed);
  return found;
}

bool NextDefinition::is_in_libc() { return is_in(get<void>(), "libc.so"); }

}  // namespace dgcx::thread
