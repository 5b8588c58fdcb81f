/* Takes a snapshot through the C API, and prints what the calls that must fail say. */
#include <dgcx.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

void** volatile head;

static void attempt(const char* path) {
  puts(dgcx_snapshot(path) == 0 ? "taken" : strerror(errno));
}

static void in_callback(const dgcx_event* event, void* path) {
  if (event->phase == DGCX_COLLECTION_END) attempt(path);
}

int main(void) {
  for (int i = 0; i < 1000; ++i) {
    void** node = dgcx_alloc(64);
    *node = head;
    head = node;
  }
  attempt("api.heap");
  attempt("missing/api.heap");
  attempt("/dev/full");
  dgcx_add_callback(in_callback, "api.heap");
  dgcx_collect();
  dgcx_remove_callback(in_callback, "api.heap");
  return 0;
}
