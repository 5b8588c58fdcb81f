/* Small blocks that each live for the next 4096 allocations: the cost of one, from call to reuse.
 * Usage: sizes BYTES. The baseline is mimalloc, which zeroes too, and is told when to free. */
#include <stdio.h>
#include <stdlib.h>

#ifdef BASELINE
#include <mimalloc.h>
#define ALLOCATE(size) mi_zalloc(size)
#define RELEASE(block) mi_free(block)
#else
#include <dgcx.h>
#define ALLOCATE(size) dgcx_alloc(size)
#define RELEASE(block) (void)(block)
#endif

enum { kKept = 4096, kRounds = 50000000 };

static long* kept[kKept];

int main(int argc, char** argv) {
  const size_t size = argc > 1 ? strtoul(argv[1], NULL, 10) : 32;
  long sum = 0;
  for (long i = 0; i < kRounds; ++i) {
    long** slot = &kept[i % kKept];
    if (*slot != NULL) sum += **slot;
    RELEASE(*slot);
    *slot = ALLOCATE(size);
    **slot = i;
  }
  printf("%ld\n", sum);
  return 0;
}
