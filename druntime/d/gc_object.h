// The D object through which the runtime calls dgcx. The runtime destroys it like any other class
// instance, so it has a ClassInfo, and goes on calling it afterwards, so it survives that.
#pragma once

#include <string_view>

#include "druntime/common/abi.h"

namespace dgcx::druntime {

inline constexpr std::string_view kGcClassName = "dgcx.Collector";

struct GcInstance {
  const ClassInfo* const* class_vtable;
  void* monitor;
  const void* const* interface_vtable;
};

inline constinit GcInstance g_gc_instance{};

// As a core.gc.gcinterface.GC, whether or not it has been created.
inline void* gc_object() { return static_cast<void*>(&g_gc_instance.interface_vtable); }

// Starts the collector for g_runtime, and returns the object.
// Exits the process if there is no room for a heap.
void* create_gc_object();

// The class name of any D object, given as one of its interfaces.
std::string_view class_name_of(const void* interface);

}  // namespace dgcx::druntime
