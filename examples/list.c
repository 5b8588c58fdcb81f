/* Builds lists and never frees them.
 *
 *     cc list.c $(pkg-config --cflags --libs dgcx)
 */
#include <dgcx.h>
#include <stdio.h>

struct node {
  struct node* next;
  long value;
};

int main(void) {
  long sum = 0;
  for (int round = 0; round < 1000; ++round) {
    struct node* list = NULL;
    for (long i = 0; i < 10000; ++i) {
      struct node* node = dgcx_alloc(sizeof *node);
      if (node == NULL) return 1;
      *node = (struct node){list, i};
      list = node;
    }
    for (; list != NULL; list = list->next) sum += list->value;
  }

  dgcx_stats stats;
  dgcx_get_stats(&stats, sizeof stats);
  printf("sum %ld; allocated %zu MiB in a heap of %zu MiB\n", sum, stats.allocated_bytes >> 20,
         (stats.used_bytes + stats.free_bytes) >> 20);
  return 0;
}
