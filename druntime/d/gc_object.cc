#include "druntime/d/gc_object.h"

#include <unistd.h>

#include "druntime/common/start.h"
#include "druntime/d/druntime_host.h"
#include "druntime/d/ending.h"
#include "druntime/d/libraries.h"
#include "druntime/d/runtime.h"
#include "druntime/d/type_names.h"
#include "druntime/d/vtable.h"
#include "gcx/collector.h"

namespace dgcx::druntime {
namespace {

constinit ClassInfo g_class{};
constexpr const ClassInfo* kClassVtable[] = {&g_class};
constexpr InterfaceInfo kInterface{nullptr, {}, offsetof(GcInstance, interface_vtable)};
constinit Vtable g_vtable{};

// The runtime copies this over the object when it destroys it, and then clears the first word.
constexpr GcInstance kInitializer{kClassVtable, nullptr, g_vtable.data()};

}  // namespace

void* create_gc_object() {
  if (gcx::host() != nullptr) gcx::forget_host_data();  // Of a runtime that has been unloaded.
  forget_libraries();
  if (!start_collector(druntime_host(), name_type)) _exit(kRefusalStatus);
  g_class.vtable = g_runtime.symbols[Symbol::kClassInfoVtable];
  g_class.initializer = {sizeof kInitializer, &kInitializer};
  g_class.name = to_d(kGcClassName);
  g_class.base = g_runtime.symbols[Symbol::kObjectClass];
  g_class.destructor = [](void* /*object*/) { end_serving(); };
  g_vtable = build_vtable(g_runtime, &kInterface);
  g_gc_instance = kInitializer;
  begin_serving();
  return gc_object();
}

std::string_view class_name_of(const void* interface) {
  const InterfaceInfo* info = **static_cast<const InterfaceInfo* const* const*>(interface);
  const auto* object = pointer_to<const GcInstance>(address_of(interface) - info->offset);
  return object->class_vtable == nullptr ? "" : from_d((*object->class_vtable)->name);
}

}  // namespace dgcx::druntime
