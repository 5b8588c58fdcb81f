// Front door, 4 of 5: the operations of this process's collector.
//
// Unless one says otherwise, any thread may call it, holding no lock of dgcx's. Failure is a null
// or false result: the front end raises the error once the collector's frames have returned.
#pragma once

#include "gcx/block.h"
#include "gcx/events.h"
#include "gcx/host.h"

namespace dgcx::gcx {

// Starting and ending.

// In a turn. False if there is no room for a heap. A later call may change the host and keep the
// heap, if no other thread is using that.
bool start(Host& host, Listener& listener);
// Null until then.
Host* host();
// Asks the host for its tuning, unless the first allocation has done so.
void apply_tuning();
// The host's code and data have been unloaded: drops its finalizers and roots.
void forget_host_data();
// Ends the collector's own threads, before its code is unloaded.
void dismiss_threads();
// As that, while the program may go on. The next collection starts those that it needs again.
void rest_threads();

// What a thread's first allocation does. False without memory, or if the host refuses.
bool admit_this_thread();
// Hands back its spans, and makes its next allocation count as its first.
void release_this_thread();

// Blocks. Those that take a base ignore any address but the start of a live block.

// May collect, and so run finalizers.
Block allocate(const Request& request);
// Returns the attributes before the change.
Attrs change_attrs(const void* base, Attrs set, Attrs clear);
// Under precise scanning: the block no longer has the type that it was asked for with.
void forget_layout(const void* base);
// Types are being unloaded, and others may come to have their addresses.
void forget_types();
// Runs no finalizer. Ignored inside one, since the block may be another that is still queued.
void free(const void* base, Reuse reuse);
// As free(), but also inside a finalizer.
void free_finalized(const void* base, Reuse reuse);
// Grows a large block in place by `least` to `most` bytes, and returns its new size, or 0.
size_t extend(const void* base, size_t least, size_t most);
// What a large block had before it grew.
size_t first_size_of(const Block& block);
// Whether a block is worth keeping for a request of this size, and is or can be made large enough.
bool resize_in_place(const Block& block, size_t size);
// For a block of which only `size` bytes are now in use: old pointers in the rest would keep
// garbage alive. Spares its last `metadata` bytes.
void clear_past(const Block& block, size_t size, size_t metadata);

// The heap's size.

// Makes room for this many more bytes, which can then be allocated without a collection. Returns
// how many it made room for, or 0.
size_t reserve(size_t bytes);
// Gives free memory back to the system.
void minimize();
void finish_sweep();

// Collections. Nothing happens on a thread that may not collect now.

bool may_collect_now();
void collect(Cause cause);
// Holds off automatic collections until as many calls of the second. Returns once no finalizer that
// one of them has found is left to run.
void disable_collections();
void enable_collections();
bool are_collections_enabled();

// Roots and ranges, each known by its address. Removing what is absent is ignored.

bool add_root(const void* root, Repeats repeats = Repeats::kIgnore);
// Its words are counted off from its own start, aligned or not, and a part of one counts.
bool add_range(const void* begin, size_t size, Repeats repeats = Repeats::kIgnore);
void remove_root(const void* root);
void remove_range(const void* begin);
// These report entries from last to first until visit() returns non-zero, and return that. No lock
// is held during a visit, which may remove the entry that it was given.
int for_each_root(FunctionRef<int(void* root)> visit);
int for_each_range(FunctionRef<int(void* begin, size_t size)> visit);

// Pointers that keep nothing alive, and become null before their block is finalized or freed.

class WeakReference;
WeakReference* create_weak_reference(void* target);
void* target_of(const WeakReference& reference);
void clear(WeakReference& reference);
void destroy(WeakReference& reference);
void clear_weak_references_to(const void* base);

// Finalizers and observers.

// Finalizes and then frees every finalizable block that `selects` accepts, reachable or not.
// `selects` runs under the heap lock.
void run_finalizers(FunctionRef<bool(const Block&)> selects, FunctionRef<void(const Block&)> free);
bool is_in_finalizer();
bool is_in_observer();
bool add_observer(const Observer& observer);
void remove_observer(const Observer& observer);

// For a host whose exceptions run no cleanups, and which must therefore do their work. The first
// leaves this thread's remaining finalizers for a later collection, and ends its turn.
void give_up_turn();
void set_in_finalizer(bool is_in);

// Keeping out of a collection's way, from the loosest to the tightest.

// Rule "one turn at a time". Only this work may call the program, or take a foreign lock.
void in_a_turn(FunctionRef<void()> work);
bool has_turn();
// Whether one could be had at once, just now.
bool is_turn_free();
void wait_for_turn_to_end();
// With the collection lock.
void between_pauses(FunctionRef<void()> work);
// With the lock that guards the roots, which every pause holds. For other data that a pause reads.
void with_roots_locked(FunctionRef<void()> work);
// With no other thread in any slow path or holding the loader's lock, so that work() can stop them
// and the caller still go on allocating and collecting.
void with_collector_held_still(FunctionRef<void()> work);

// Statistics.

// These wait for a pause that is under way, and the second for finalizers too.
Timings timings();
Usage usage();
Status status();
size_t bytes_allocated_by_this_thread();

// Each thread follows from its next slow path on.
void watch(Watch watch);
// Before the first allocation. Each block then gets the listener's tag. False without memory.
bool tag_blocks();
// In a turn. Takes those of `limit`, `min_growth`, `max_pause` and `mode` that are given.
void change_settings(const Options& changes);

// Neither collects nor runs a finalizer. False if this thread may not collect now.
bool walk_heap(FunctionRef<void(const StoppedHeap&)> walk);

}  // namespace dgcx::gcx
