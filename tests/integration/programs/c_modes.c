// Minor collections through the C API. Prints which kind one turned out to be.
#include <assert.h>
#include <dgcx.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum { kCount = 1000, kNobody = 65534 };
static void** volatile holder;
static dgcx_weak* weak[kCount];

__attribute__((noinline)) static void make_old_garbage(void) {
  holder = dgcx_alloc(kCount * sizeof *holder);
  for (int i = 0; i < kCount; ++i) weak[i] = dgcx_weak_create(holder[i] = dgcx_alloc(32));
  dgcx_collect();
  for (int i = 0; i < kCount; ++i) holder[i] = strcpy(dgcx_alloc_data(8), "young");
}

static long wakeups(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_nvcsw + usage.ru_nivcsw;
}

// Goes idle at many points of a cycle. The collector's threads must then stop waking.
static void idle(void) {
  for (int round = 0; round < 10; ++round) {
    for (int i = 0; i < 300 + 100 * round; ++i) holder[i % kCount] = dgcx_alloc(4096);
    for (long before = -10; wakeups() - before > 2; usleep(20000)) before = wakeups();
  }
}

static void note_beginning(const dgcx_event* event, void* has_begun) {
  if (event->phase == DGCX_COLLECTION_BEGIN) *(int*)has_begun = 1;
}

// A cycle cannot end before the next allocation.
static void stay_midway(void) {
  int has_begun = 0;
  dgcx_add_callback(note_beginning, &has_begun);
  while (!has_begun) dgcx_alloc(4096);
  puts("in a cycle");
  fflush(stdout);
  pause();
}

int main(int argc, char** argv) {
  const char* scenario = argc > 1 ? argv[1] : "";
  if (strcmp(scenario, "unprivileged") == 0) {
    if (geteuid() == 0 && setuid(kNobody) != 0) return 77;
    prctl(PR_SET_DUMPABLE, 0);  // As a change of user leaves it.
  }
  make_old_garbage();
  if (strcmp(scenario, "midway") == 0) stay_midway();
  dgcx_collect_minor();
  int reclaimed = 0;
  for (int i = 0; i < kCount; ++i) {
    assert(strcmp(holder[i], "young") == 0);
    reclaimed += dgcx_weak_get(weak[i]) == NULL;
  }
  puts(reclaimed == 0 ? "minor" : reclaimed > kCount - 10 ? "full" : "neither");
  if (strcmp(scenario, "idle") == 0) idle();
  return 0;
}
