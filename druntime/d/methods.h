// The methods of the GC interface that do not allocate, each without its `this`.
#pragma once

#include "druntime/common/abi.h"
#include "gcx/fast_path.h"

namespace dgcx::druntime::gc {

void enable();
void disable();
void collect();
void collect_no_stack();
void minimize();
size_t reserve(size_t size);

uint32_t get_attr(void* base);
uint32_t set_attr(void* base, uint32_t mask);
uint32_t clear_attr(void* base, uint32_t mask);

inline void* address_of_block(void* address) { return gcx::query(address).base; }
inline size_t size_of(void* base) { return gcx::query_at(base).size; }
[[gnu::always_inline]] inline BlkInfo query(void* address) { return gcx::query(address); }

Stats stats();
ShortStats short_stats();
ProfileStats profile_stats();
uint64_t allocated_in_current_thread();

void add_root(void* root);
void remove_root(void* root);
Delegate root_iterator();
void add_range(void* begin, size_t size, const TypeInfo* type);
void remove_range(void* begin);
Delegate range_iterator();

void run_finalizers(Bytes segment);
bool in_finalizer();

}  // namespace dgcx::druntime::gc
