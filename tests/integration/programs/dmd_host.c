// Stands in for a program of DMD's, with a runtime that is static and not exported. It has what a
// default link keeps, and calls the collector as DMD does. METHODS and SETTINGS make it a runtime
// of the future.
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#ifndef METHODS
#define METHODS 41
#endif
#ifndef SETTINGS
#define SETTINGS 7
#endif

// clang-format off
typedef struct { size_t length; const void* ptr; } slice;
typedef struct { void* context; void (*function)(void* context, void* end, void* begin); } delegate;
typedef struct { char* base; size_t size; unsigned attrs; } block;
typedef struct { size_t used, unused, by_this_thread; } statistics;
typedef struct { void* header[2]; slice initializer, name, methods; void* rest[12]; } class_info;
typedef struct { slice name; void*** (*factory)(void); void* thread_hook; } entry;
// clang-format on

enum { kCollect = 3, kSetAttr = 6, kMalloc = 8, kQalloc, kQuery = 17, kStats, kArrayUsed = 29 };
enum { kNoScan = 2, kAppendable = 8, kAlignmentShift = 8 };

__attribute__((section("minfo"), used)) const char modules = 1;
__thread int thread_object;
void* held;

class_info object_class asm("_D6Object7__ClassZ");
class_info type_info_class asm("_D8TypeInfo7__ClassZ");
class_info struct_info_class asm("_D15TypeInfo_Struct7__ClassZ");
void* class_info_vtable asm("_D14TypeInfo_Class6__vtblZ");
class_info placeholder_class asm("_D4core8internal2gc4impl5protoQo7ProtoGC7__ClassZ") = {
    .name = {10, "gc.ProtoGC"}, .methods = {METHODS, NULL}};

const class_info* const placeholder_vtable[] = {&placeholder_class};
const size_t interface_info[] = {0, 0, 0, 16};
const void* const interface_vtable[] = {interface_info};
const void* placeholder[] = {placeholder_vtable, NULL, interface_vtable};
const void* instance asm("_D4core8internal2gc5proxy9_instanceCQBiQx11gcinterface2GC") =
    &placeholder[2];
slice entries asm("_D4core2gc8registry7entriesASQBbQzQy5Entry");

struct {
  size_t flags;
  slice collector;
  size_t sizes[SETTINGS - 2];
  unsigned parallel;
  float heap_size_factor;
  slice cleanup;
} config asm("_D4core2gc6configQhSQsQpQo6Config") = {
    .sizes[4] = SIZE_MAX, .heap_size_factor = 2, .cleanup = {7, "collect"}};

void* get_this(void) asm("_D4core6thread10threadbase10ThreadBase7getThisFNbNiNfZCQCbQBzQBvQBm");
void* get_this(void) { return &thread_object; }
void thread_scanAll(delegate scan) { scan.function(scan.context, &held + 1, &held); }
void thread_suspendAll(void) {}
void thread_resumeAll(void) {}
void rt_finalizeFromGC(void) {}
void rt_hasFinalizerInSegment(void) {}
void onOutOfMemoryError(void) { assert(!"out of memory"); }
void onInvalidMemoryOperationError(void) { assert(!"invalid operation"); }
void personality(void) asm("__dmd_personality_v0");
void personality(void) {}

static void*** gc;
#define CALL(slot, result, parameters, ...) ((result(*) parameters)(*gc)[slot])(gc, ##__VA_ARGS__)

static char* allocate(size_t size, unsigned bits) {
  return CALL(kMalloc, char*, (void*, void*, unsigned, size_t), NULL, bits, size);
}

static block query(void* address) {
  block result;
  assert(CALL(kQuery, block*, (void*, block*, void*), &result, address) == &result);
  return result;
}

static void check_conventions(void) {
  block made;
  CALL(kQalloc, block*, (void*, block*, void*, unsigned, size_t), &made, NULL, kNoScan, 64);
  assert(made.size == 64 && made.attrs == kNoScan && query(made.base + 9).base == made.base);
  held = allocate(100000, 0);
  char* dropped = allocate(100000, 0);
  assert(CALL(kSetAttr, unsigned, (void*, unsigned, void*), kNoScan, held) == 0);
  allocate(100000, 0);
  CALL(kCollect, void, (void*));
  assert(query(held).attrs == kNoScan && query(dropped).base == NULL);
  statistics figures;
  CALL(kStats, statistics*, (void*, statistics*), &figures);
  assert(figures.by_this_thread > 300000 && figures.used < figures.by_this_thread);
}

static void check_alignment(void) {
  for (unsigned power = 0; power <= 22; ++power) {
    const unsigned bits = (power + 1) << kAlignmentShift;
    const size_t alignment = (size_t)1 << power;
    for (size_t size = 1; size < 200000; size = size * 3 + 1) {
      char* plain = allocate(size, bits);
      assert((uintptr_t)plain % alignment == 0 && query(plain + size - 1).base == plain);
      assert(plain[0] == 0 && plain[size - 1] == 0 && query(plain).attrs == 0);
      memset(plain, 1, size);
      char* array = memset(allocate(size, bits | kAppendable), 0xff, size);
      const slice used = CALL(kArrayUsed, slice, (void*, _Bool, void*), 0, array);
      assert((uintptr_t)array % alignment == 0 && used.ptr == array && used.length == size);
      block made;
      CALL(kQalloc, block*, (void*, block*, void*, unsigned, size_t), &made, NULL, bits, size);
      assert((uintptr_t)made.base % alignment == 0 && made.size >= size);
    }
  }
}

int main(void) {
  if (entries.length == 0) return puts("on stock") < 0;
  const entry* offered = entries.ptr;
  assert(config.collector.ptr == offered->name.ptr && offered->thread_hook == NULL);
  gc = offered->factory();
  check_conventions();
  check_alignment();
  return 0;
}
