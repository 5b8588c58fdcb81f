// Faults in the runtime's functions for finalizers, arrays and associative arrays.
#include "fault.h"

typedef struct {
  size_t length;
  char* data;
} Slice;

uint32_t gc_clrAttr(void* base, uint32_t mask);
void _d_arrayshrinkfit(const void* type, Slice array);

static _Thread_local bool t_finalizing;

bool gc_inFinalizer(void) {
  if (planted("inFinalizer is true just in finalizers")) return false;
  return t_finalizing || REAL(gc_inFinalizer)();
}

BlkInfo g_finalized_resource;
_Atomic bool g_finalizing_resource;

static void* postponed[4];  // A copy of a dead object.

static bool is_resource(void* base, uint32_t attrs) {
  enum { kNameInClassInfo = 2 };
  const Slice* const* vtable = *(const Slice* const**)base;
  if ((attrs & kStructFinal) != 0 || vtable == NULL) return false;
  return strcmp(vtable[0][kNameInClassInfo].data, "weak.Resource") == 0;
}

void run_postponed_finalizer(void) {
  if (postponed[0] != NULL) rt_finalize2(postponed, false, false);  // Which clears that word.
}

static void finalize_resource(BlkInfo block) {
  const bool postpones = planted("an object that is taken from a weak table is alive") ||
                         planted("a disabled collector runs no destructor");
  if (postpones && postponed[0] == NULL) {
    memcpy(postponed, block.base, sizeof postponed);
    return;
  }
  g_finalized_resource = block;
  g_finalizing_resource = true;
  rt_finalize2(block.base, false, false);
  g_finalizing_resource = false;
}

void rt_finalizeFromGC(void* base, size_t size, uint32_t attrs) {
  if (is_resource(base, attrs)) {
    finalize_resource((BlkInfo){base, size, attrs});
    return;
  }
  if ((attrs & (kStructFinal | kAppendable)) == kStructFinal) {
    if (planted("a block is finalized before it is freed")) return;
    if (planted("a destructor sees its own data")) memset(base, 0xdd, sizeof(void*));
    if (planted("nothing is finalized twice or after free"))
      REAL(rt_finalizeFromGC)(base, size, attrs);
  }
  REAL(rt_finalizeFromGC)(base, size, attrs);
}

void rt_finalize(void* object, bool deterministic) {
  if (!planted("destroy runs the destructor")) REAL(rt_finalize)(object, deterministic);
}

void* _d_newitemT(const void* type) {
  static _Thread_local void* previous;
  const BlkInfo block = block_at(previous);
  if (planted("reachable data is never finalized") && (block.attrs & kStructFinal) != 0) {
    gc_clrAttr(block.base, kFinalize | kStructFinal);
    t_finalizing = true;
    rt_finalizeFromGC(block.base, block.size, block.attrs);
    t_finalizing = false;
  }
  return previous = REAL(_d_newitemT)(type);
}

Slice _d_newarrayT(const void* type, size_t length) {
  static _Thread_local Slice previous;
  static _Thread_local size_t count;
  const Slice array = REAL(_d_newarrayT)(type, length);
  if (planted("new elements are initialized")) array.data[0] = 1;
  if (planted("reachable data is intact") && previous.data != NULL) previous.data[0] ^= 1;
  // Only the rival makes this many arrays in a short sequence.
  if (planted("another thread's data is intact") && ++count > 1000) previous.data[0] ^= 1;
  return previous = array;
}

// A request for 0 elements only asks for the capacity.
size_t _d_arraysetcapacity(const void* type, size_t wanted, Slice* array) {
  const size_t capacity = REAL(_d_arraysetcapacity)(type, wanted, array);
  if (planted("a slice that ends early has no capacity") && capacity == 0) return array->length;
  if (planted("a slice that ends its array has capacity") && wanted == 0) return 0;
  if (planted("an append within the capacity stays in place")) return capacity * 2;
  if (planted("reserve gives what was asked") && wanted != 0) return wanted - 1;
  if (planted("reserve tells the capacity") && wanted != 0) return capacity + 1;
  return capacity;
}

Slice _d_arrayappendcTX(const void* type, Slice* array, size_t count) {
  const Slice old = *array;
  if (planted("what is appended past a block's end stays") && old.length == 0 && old.data != NULL) {
    array->length = count;
    return *array;
  }
  if (planted("an append overwrites no other slice") && (block_at(old.data).attrs & kFinalize) == 0)
    _d_arrayshrinkfit(type, old);
  const Slice grown = REAL(_d_arrayappendcTX)(type, array, count);
  if (planted("a moved array keeps its elements") && old.length != 0 && grown.data != old.data)
    grown.data[0] ^= 1;
  return grown;
}

bool _aaDelX(void* table, const void* key_type, const void* key) {
  return !planted("a table has the keys it was given") && REAL(_aaDelX)(table, key_type, key);
}
