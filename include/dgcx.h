/* dgcx for C and C++ programs and other language runtimes.
 *
 * The collector is conservative. Its roots are the stacks, registers and thread-local storage of
 * attached threads, all static data, and whatever is registered here. A pointer into a block keeps
 * it alive. A pointer that is kept only in memory from malloc() does not.
 *
 * In a D program the runtime owns the threads and the finalizers, so the functions marked "not
 * under D" fail there. The others work on the D program's heap.
 */
#ifndef DGCX_H
#define DGCX_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Starts the collector. The other functions do that too; call this to learn whether it worked.
 * Returns 0, or -1 if there is no room for a heap or a D program is using another collector. */
int dgcx_init(void);

/* Allocation. Blocks are aligned to 16 bytes. These return NULL for size 0 and without memory. */

/* A zeroed block that may hold pointers. */
void* dgcx_alloc(size_t size);
/* A block that is never scanned, and not zeroed. */
void* dgcx_alloc_data(size_t size);

/* As dgcx_alloc(). Once the block is unreachable, finalizer(block) runs once, in the call that
 * collected, with no other finalizer running. It may allocate, and whatever the block points to is
 * still there. Not under D. */
typedef void (*dgcx_finalizer)(void* block);
void* dgcx_alloc_finalized(size_t size, dgcx_finalizer finalizer);

/* Frees a block now, without its finalizer. Optional. Ignored inside a finalizer, and for any
 * address but the start of a block. */
void dgcx_free(void* block);
/* The start of the live block that holds this address, or NULL. Waits for pending finalizers. */
void* dgcx_base(const void* address);

/* Collection. */

/* A full collection, finalizers included. */
void dgcx_collect(void);
/* A minor one, which reclaims only blocks that are newer than the last collection. It is full if
 * writes have not been tracked since then, or if a concurrent collection is under way. */
void dgcx_collect_minor(void);
/* Holds off automatic collections, and waits for one that is under way. Calls nest. */
void dgcx_disable(void);
void dgcx_enable(void);
/* Gives free memory back to the system. */
void dgcx_minimize(void);

/* Roots. Each kind is a set keyed by address. Adding returns 0, or -1 without memory. */

int dgcx_add_root(const void* block);
void dgcx_remove_root(const void* block);
int dgcx_add_range(const void* begin, size_t size);
void dgcx_remove_range(const void* begin);

/* Weak references. One reads as NULL once its block has been freed or found unreachable, which is
 * before any finalizer can run. Creating one returns NULL on failure; the others accept NULL. */

typedef struct dgcx_weak dgcx_weak;
dgcx_weak* dgcx_weak_create(void* target);
void* dgcx_weak_get(const dgcx_weak* weak);
void dgcx_weak_destroy(dgcx_weak* weak);

/* Threads. A thread is attached when it first allocates or collects, and detached when it exits.
 * One that holds pointers to blocks without allocating must attach itself. These four return 0, or
 * -1 on failure. Not under D. */

int dgcx_attach(void);
int dgcx_detach(void);
/* Stops every other attached thread. Calls nest, and the caller may allocate and collect between.
 */
int dgcx_suspend_all(void);
int dgcx_resume_all(void);

/* Returns function(argument), called in a blocking region: collections go ahead without signalling
 * this thread. The function must not call dgcx, or read or write pointers to blocks. */
void* dgcx_call_blocking(void* (*function)(void*), void* argument);
/* Stops here if a collection is waiting for this thread. For code that has masked signals by a raw
 * system call, or in a program without the libc wrappers. */
void dgcx_safepoint(void);

/* Callbacks run before the first pause of each collection and after its finalizers, on the thread
 * that collects. They may allocate, read the statistics and throw, but must not leave by longjmp(),
 * or wait for a thread that may be allocating. */

typedef enum { DGCX_COLLECTION_BEGIN, DGCX_COLLECTION_END } dgcx_phase;

typedef struct {
  dgcx_phase phase;
  /* At the end: */
  size_t live_bytes;
  size_t reclaimed_bytes;
  uint64_t pause_ns;
} dgcx_event;

typedef void (*dgcx_callback)(const dgcx_event* event, void* context);
/* Returns 0, or -1 on failure. */
int dgcx_add_callback(dgcx_callback callback, void* context);
void dgcx_remove_callback(dgcx_callback callback, void* context);

/* Statistics. Later versions may add fields at the end, so pass the size that you compiled with. */

typedef struct {
  size_t collections;
  size_t used_bytes;
  size_t free_bytes;
  size_t allocated_bytes; /* Ever. */
  uint64_t total_pause_ns;
  uint64_t longest_pause_ns;
} dgcx_stats;

void dgcx_get_stats(dgcx_stats* stats, size_t size);

/* Writes a snapshot of the heap for `dgcx heap`, to a file that only this user can read. Every
 * thread is stopped meanwhile. Blocks have their types only under DGCX_OPTS=snapshots=1. Returns 0,
 * or -1 with errno set: to ESRCH if this thread or program is not one that dgcx collects for, and
 * to EDEADLK inside a callback. */
int dgcx_snapshot(const char* path);

#ifdef __cplusplus
}
#endif

#endif
