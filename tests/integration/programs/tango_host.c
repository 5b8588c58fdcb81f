// Stands in for a Tango runtime built by DMD: it has its own threads (one runs at a time), passes
// delegate arguments in reverse, and throws without running any cleanup.
#include <assert.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  void* context;
  void* function;
} delegate;
typedef struct {
  size_t length;
  size_t* bits;
} pointer_map;
typedef struct {
  void* base;
  size_t size;
  unsigned attr;
} block_info;
typedef struct {
  size_t pool, used, free_blocks, free_list, page_blocks;
} statistics;

void gc_init(void), gc_term(void), gc_collect(void), gc_minimize(void), gc_enable(void),
    gc_disable(void);
void gc_free(void*), gc_addRoot(void*), gc_removeRoot(void*), gc_addRange(void*, size_t),
    gc_removeRange(void*);
void *gc_malloc(size_t, unsigned, pointer_map), *gc_calloc(size_t, unsigned, pointer_map);
void *gc_realloc(void*, size_t, unsigned, pointer_map), *gc_addrOf(void*);
size_t gc_extend(void*, size_t, size_t), gc_reserve(size_t), gc_sizeOf(void*);
unsigned gc_getAttr(void*), gc_setAttr(void*, unsigned), gc_clrAttr(void*, unsigned);
int gc_setTermCleanupLevel(int), gc_getTermCleanupLevel(void);
void *gc_weakpointerCreate(void*), *gc_weakpointerGet(void*), gc_weakpointerDestroy(void*);
void gc_monitor(delegate, delegate), gc_usage(size_t*, size_t*, size_t*),
    gc_resetLastAllocation(void);
block_info gc_query(void*);
statistics gc_stats(void);

enum { kFinalize = 1, kNoScan = 2, kNoMove = 4 };
static const pointer_map kMap = {3, (size_t[]){1, 1, 0}};

// The runtime. Its stack is this array, so that what survives is exact.
static void *stack[4], *static_data[4];
static int suspended, threads_started, finalized, throw_at;
static jmp_buf handler;
static void (*destructor)(void);
static struct {
  void* object;
  delegate event;
} dispose_events[16];
static int attached;

static void report(delegate scan, void** low, void** high) {
  ((void (*)(void*, void*, void*))scan.function)(scan.context, high, low);
}

void thread_init(void) { threads_started = gc_malloc(16, 0, kMap) != NULL; }
void thread_joinAll(void) {}
void thread_suspendAll(void) { ++suspended; }
void thread_resumeAll(void) { --suspended; }
void thread_scanAll(delegate scan, void* top) {
  assert(suspended == 1 && top != NULL);
  report(scan, stack, stack + 4);
}
void rt_scanStaticData(delegate scan) { report(scan, static_data, static_data + 4); }
void rt_attachDisposeEvent(void* object, delegate event) {
  assert(attached < 16);
  dispose_events[attached].object = object;
  dispose_events[attached++].event = event;
}
bool rt_detachDisposeEventNoLock(void* object, delegate event) {
  for (int i = 0; i < attached; ++i) {
    if (dispose_events[i].object == object && dispose_events[i].event.context == event.context) {
      dispose_events[i].object = NULL;
      return true;
    }
  }
  return false;
}
static void dispose(void* object) {
  for (int i = 0; i < attached; ++i) {
    if (dispose_events[i].object != object) continue;
    dispose_events[i].object = NULL;
    const delegate event = dispose_events[i].event;
    ((void (*)(void*, void*))event.function)(event.context, object);
  }
}
void onOutOfMemoryError(void) { longjmp(handler, 1); }
void onFinalizeError(void* class_info, void* exception);
void throw_finalize_exception(void) {
  gc_malloc(1 << 16, 0, kMap);  // The exception, too large for the fast path.
  longjmp(handler, 1);
}
__attribute__((noinline)) void rt_finalize(void* object, bool deterministic) {
  assert(deterministic == (object == stack[1]) && suspended == 0);
  *(void**)object = NULL;
  if (++finalized == throw_at) onFinalizeError(NULL, NULL);
  if (destructor != NULL) destructor();
}

static void* new_object(void) {
  void** object = gc_malloc(32, kFinalize, kMap);
  *object = &finalized;  // Its vtable.
  return object;
}

static void check_blocks(void) {
  assert(gc_malloc(0, 0, kMap) == NULL);
  char* block = gc_calloc(100, kNoScan | kNoMove, kMap);
  const block_info info = gc_query(block + 99);
  assert(info.base == block && info.size == gc_sizeOf(block) && info.attr == kNoScan &&
         block[99] == 0);
  assert(gc_sizeOf(block + 1) == 0 && gc_addrOf(block + 1) == block && gc_addrOf(&block) == NULL);
  assert(gc_setAttr(block, kFinalize) == kNoScan &&
         gc_clrAttr(block, kFinalize) == (kNoScan | kFinalize));
  block[0] = 7;
  char* moved = gc_realloc(block, 100000, 0, kMap);
  assert(moved[0] == 7 && gc_getAttr(moved) == kNoScan && gc_addrOf(block) == block);
  assert(gc_extend(block, 1, 1) == 0 && gc_extend(moved, 1, 10000) > 100000 &&
         gc_stats().page_blocks == 1);
  assert(gc_realloc(moved, 0, 0, kMap) == NULL && gc_addrOf(moved) == NULL &&
         gc_reserve(1 << 20) >= 1 << 20);

  for (size_t size = 1024; size <= 1 << 20; size *= 32) {
    char* shrunk = memset(gc_malloc(size, 0, kMap), 1, size);
    assert(gc_realloc(shrunk, size / 2 + 8, 0, kMap) == shrunk && shrunk[size / 2 + 7] == 1);
    assert(memchr(shrunk + size / 2 + 8, 1, size / 2 - 8) == NULL);
    gc_free(shrunk);
  }

  size_t used = 0;
  size_t unused = 0;
  size_t last = 0;
  gc_resetLastAllocation();
  gc_malloc(64, 0, kMap);
  gc_usage(&used, &unused, &last);
  const statistics all = gc_stats();
  assert(last == 64 && used == all.used &&
         all.pool == all.used + all.free_list + all.free_blocks * 4096);
  gc_minimize();
}

static void check_roots_and_weak_pointers(void) {
  void* in_range = new_object();
  void* root = new_object();
  void* objects[] = {stack[0] = new_object(), static_data[3] = new_object(), in_range, root,
                     new_object()};
  void* weak[5];
  for (int i = 0; i < 5; ++i) weak[i] = gc_weakpointerCreate(objects[i]);
  gc_addRange(&in_range, sizeof in_range);
  gc_addRoot(root);
  gc_addRoot(root);
  gc_removeRoot(root);
  gc_collect();
  for (int i = 0; i < 5; ++i) assert(gc_weakpointerGet(weak[i]) == (i < 4 ? objects[i] : NULL));
  gc_removeRoot(root);
  gc_removeRange(&in_range);
  gc_collect();
  assert(finalized == 3 && gc_weakpointerGet(weak[2]) == NULL &&
         gc_weakpointerGet(weak[3]) == NULL);
  for (int i = 0; i < 5; ++i) gc_weakpointerDestroy(weak[i]);

  void* scoped = gc_weakpointerCreate(&root);
  dispose(&root);
  assert(gc_weakpointerGet(scoped) == NULL && gc_weakpointerCreate(NULL) == NULL);
  gc_weakpointerDestroy(scoped);
}

// `delete` disposes of an object whose class has a deallocator, and does not call gc_free.
static void check_weak_pointers_with_a_deallocator(void) {
  char* pool = gc_calloc(64, 0, kMap);
  void* objects[] = {gc_calloc(32, kFinalize, kMap), pool, pool + 32};
  void* weak[3];
  for (int i = 0; i < 3; ++i) weak[i] = gc_weakpointerCreate(objects[i]);
  void* outlives_pool = gc_weakpointerCreate(pool + 48);
  for (int i = 0; i < 3; ++i) {
    assert(gc_weakpointerGet(weak[i]) == objects[i]);
    dispose(objects[i]);
    assert(gc_weakpointerGet(weak[i]) == NULL);
    gc_weakpointerDestroy(weak[i]);
  }

  gc_collect();
  gc_weakpointerDestroy(outlives_pool);
  void* reused = gc_weakpointerCreate(stack[0]);
  dispose(pool + 48);
  assert(reused == outlives_pool && gc_weakpointerGet(reused) == stack[0]);
  gc_weakpointerDestroy(reused);
}

static void on_begin(void* calls) { *(int*)calls += 1; }

static void on_end(void* calls, int page_bytes, int freed) {
  assert(suspended == 0 && page_bytes >= 1 << 20 && freed > page_bytes);
  *(int*)calls += 10;
}

static void check_monitor(void) {
  int calls = 0;
  gc_collect();
  gc_malloc(1 << 20, kNoScan, kMap);
  gc_malloc(16, 0, kMap);
  gc_monitor((delegate){&calls, on_begin}, (delegate){&calls, on_end});
  gc_collect();
  gc_monitor((delegate){0}, (delegate){0});
  gc_collect();
  assert(calls == 11);
}

static void check_exceptions(void) {
  if (setjmp(handler) == 0) {
    gc_malloc(SIZE_MAX / 2, 0, kMap);
    assert(!"it should have thrown");
  }
  for (int i = 0; i < 10; ++i) new_object();
  finalized = 0;
  throw_at = 4;
  if (setjmp(handler) == 0) gc_collect();
  assert(finalized == 4);
  gc_collect();
  assert(finalized == 10);
}

static void* collect(void* unused) {
  gc_collect();
  return unused;
}

static void collect_on_another_thread(void) {
  pthread_t thread;
  const int error = pthread_create(&thread, NULL, collect, NULL);
  assert(error == 0);
  pthread_join(thread, NULL);
}

static void catch_a_throwing_delete(void) {
  destructor = NULL;
  throw_at = finalized + 1;
  if (setjmp(handler) == 0) rt_finalize(stack[1], true);
  collect_on_another_thread();
  assert(finalized == throw_at);  // This destructor is still running, so no other has started.
}

// The thread that catches a destructor's exception does not call the collector again.
static void check_other_threads_finalize_after_a_throw(void) {
  for (int i = 0; i < 10; ++i) new_object();
  gc_malloc(32, kFinalize, kMap);  // Another thread's collection keeps this thread's latest block.
  finalized = 0;
  throw_at = 4;
  if (setjmp(handler) == 0) gc_collect();
  assert(finalized == 4);
  collect_on_another_thread();
  assert(finalized == 10);

  stack[1] = new_object();
  for (int i = 0; i < 10; ++i) new_object();
  finalized = throw_at = 0;
  destructor = catch_a_throwing_delete;
  gc_collect();
  assert(finalized == 11);
}

int main(int argc, char** argv) {
  gc_init();
  assert(threads_started);
  gc_disable();
  check_blocks();
  check_roots_and_weak_pointers();
  check_weak_pointers_with_a_deallocator();
  check_monitor();
  check_exceptions();
  if (getenv("THROWS_ARE_WRAPPED") != NULL) check_other_threads_finalize_after_a_throw();
  gc_enable();

  assert(gc_getTermCleanupLevel() == 1 && gc_setTermCleanupLevel(3) == 3 && argc == 2);
  gc_setTermCleanupLevel(argv[1][0] - '0');
  finalized = throw_at = 0;
  new_object();
  gc_term();
  printf("%d\n", finalized);
  return 0;
}
