#include "druntime/d/gc_object.h"

#include <unistd.h>

#include "base/message.h"
#include "base/options.h"
#include "druntime/d/druntime_host.h"
#include "druntime/d/gcopt.h"
#include "druntime/d/libraries.h"
#include "druntime/d/runtime.h"
#include "druntime/d/vtable.h"
#include "gcx/mutator/pause.h"
#include "gcx/process/residence.h"
#include "record/records.h"

namespace dgcx::druntime {
namespace {

struct Instance {
  const ClassInfo* const* class_vtable;
  void* monitor;
  const void* const* interface_vtable;
};

constinit ClassInfo g_class{};
constexpr const ClassInfo* kClassVtable[] = {&g_class};
constexpr InterfaceInfo kInterface{nullptr, {}, offsetof(Instance, interface_vtable)};
constinit Vtable g_vtable{};

// The runtime copies this over the object when it destroys it, and then clears the first word.
constexpr Instance kInitializer{kClassVtable, nullptr, g_vtable.data()};
constinit Instance g_instance{};
constinit std::atomic<bool> g_ended{false};

}  // namespace

void* create_gc_object() {
  if (gcx::g_host != nullptr) gcx::forget_host_data();  // Of a runtime that has been unloaded.
  forget_libraries();
  if (!gcx::start(druntime_host())) {
    message("cannot map memory for a heap; raise `ulimit -v`, or set %s=gc=stock",
            kOptionsVariable);
    _exit(kRefusalStatus);
  }
  g_class.vtable = g_runtime.symbols[Symbol::kClassInfoVtable];
  g_class.initializer = {sizeof kInitializer, &kInitializer};
  g_class.name = to_d(kGcClassName);
  g_class.base = g_runtime.symbols[Symbol::kObjectClass];
  g_class.destructor = [](void* /*object*/) { end_gc_object(); };
  g_vtable = build_vtable(g_runtime, &kInterface);
  g_instance = kInitializer;
  g_ended = false;
  return &g_instance.interface_vtable;
}

void end_gc_object() {
  gcx::g_records.end_program();
  disconnect_gc_object();
  print_gcopt_profile();
  gcx::unpin_code();
}

void disconnect_gc_object() {
  const gcx::CollectionLocked
      locked;  // Waits for a collection that is using the runtime's threads.
  g_ended = true;
}

bool gc_object_has_ended() { return g_ended; }

std::string_view class_name_of(const void* interface) {
  const InterfaceInfo* info = **static_cast<const InterfaceInfo* const* const*>(interface);
  const auto* object = pointer_to<const Instance>(address_of(interface) - info->offset);
  return object->class_vtable == nullptr ? "" : from_d((*object->class_vtable)->name);
}

}  // namespace dgcx::druntime
