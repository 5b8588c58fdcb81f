// Binary trees in C: short-lived trees beside a long-lived one, on dgcx or, with BASELINE, libgc.
// Usage: ctrees [threads]. The total work is the same for any number of threads.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef BASELINE
#define GC_THREADS
#include <gc.h>
#define START() GC_INIT()
#define ALLOCATE GC_MALLOC
#else
#include <dgcx.h>
#define START() dgcx_init()
#define ALLOCATE dgcx_alloc
#endif

enum { kMaxThreads = 64, kNodes = 100000000 };

struct tree {
  struct tree *left, *right;
};

static struct tree* grow(int depth) {
  struct tree* tree = ALLOCATE(sizeof *tree);
  if (depth > 0) {
    tree->left = grow(depth - 1);
    tree->right = grow(depth - 1);
  }
  return tree;
}

static long size_of(const struct tree* tree) {
  return tree->left == NULL ? 1 : 1 + size_of(tree->left) + size_of(tree->right);
}

static void* forester(void* quota_then_count) {
  long* shared = quota_then_count;
  long nodes = 0;
  for (int round = 0; nodes < *shared; ++round) nodes += size_of(grow(4 + 2 * (round % 7)));
  *shared = nodes;
  return NULL;
}

int main(int argc, char** argv) {
  const int count = argc > 1 ? atoi(argv[1]) : 1;
  if (count < 1 || count > kMaxThreads) return 2;
  START();
  const struct tree* oak = grow(18);
  pthread_t threads[kMaxThreads];
  long nodes[kMaxThreads];
  for (int i = 0; i < count; ++i) {
    nodes[i] = kNodes / count;
    pthread_create(&threads[i], NULL, forester, &nodes[i]);
  }
  long total = 0;
  for (int i = 0; i < count; ++i) {
    pthread_join(threads[i], NULL);
    total += nodes[i];
  }
  printf("%ld %ld\n", total, size_of(oak));
  return 0;
}
