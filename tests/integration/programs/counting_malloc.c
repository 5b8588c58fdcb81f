// A preloaded library that counts the calls of gc_malloc, into the file "calls".
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>

static _Atomic long calls;

void* gc_malloc(size_t size, uint32_t attrs, const void* type) {
  ++calls;
  return ((__typeof__(&gc_malloc))dlsym(RTLD_NEXT, "gc_malloc"))(size, attrs, type);
}

__attribute__((destructor)) static void write_count(void) {
  FILE* file = calls == 0 ? NULL : fopen("calls", "w");
  if (file == NULL) return;
  fprintf(file, "%ld", calls);
  fclose(file);
}
