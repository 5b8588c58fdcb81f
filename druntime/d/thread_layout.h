#pragma once

#include <cstddef>

#include "druntime/d/identity.h"

namespace dgcx::druntime {

// Offsets of the private fields of core.thread's ThreadBase that the stopper uses.
struct ThreadLayout {
  static constexpr size_t kHandle = 16;
  static constexpr size_t kKindOfBody = 24;        // 0 for a thread that attached itself.
  static constexpr size_t kInCriticalRegion = 73;  // Up to 2.110.

  size_t instance_size;  // Thread.m_isRunning follows.
  size_t context;
  size_t is_switching;
  size_t storage;  // An ending thread's last use of the object is to clear this.
  size_t next;
};

// Null unless this runtime's layout is one that has been verified, and it has every symbol needed.
const ThreadLayout* find_thread_layout(const Identity& identity, const SymbolAddresses& symbols);

}  // namespace dgcx::druntime
