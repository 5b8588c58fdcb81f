// The only pointer to a young block reaches an old one through pinned pages. Usage: device_writes
// HOW
#define _GNU_SOURCE
#include <assert.h>
#include <dgcx.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { kNotOffered = 77, kSize = 1 << 20, kRounds = 20 };

static void** old;
static void* volatile lately;
static dgcx_weak* weak[kRounds];

// From ring.c.
void keep_the_ring_in_own_memory(void);
int register_with_a_ring(void* memory, size_t size);
int give_up_the_descriptor(void);
void read_through_the_ring(int from, void** to);

__attribute__((noinline)) static void deliver(int round, const int ends[2]) {
  lately = dgcx_alloc(64);
  weak[round] = dgcx_weak_create(lately);
  const ssize_t written = write(ends[1], (const void*)&lately, sizeof lately);
  assert(written == sizeof lately);
  read_through_the_ring(ends[0], &old[(size_t)round * 1024]);
  lately = NULL;
}

static int through_a_registered_buffer(int closes) {
  int ends[2];
  if (pipe(ends) != 0 || !register_with_a_ring(old, kSize) || (closes && !give_up_the_descriptor()))
    return kNotOffered;
  for (int round = 0; round < kRounds; ++round) {
    dgcx_collect_minor();
    deliver(round, ends);
  }
  dgcx_collect_minor();
  for (int round = 0; round < kRounds; ++round) {
    if (dgcx_weak_get(weak[round]) == NULL) return 1;
  }
  return 0;
}

// Old garbage outlasts a minor collection, and no other.
static void print_kind_of_collection(void) {
  dgcx_weak* garbage[kRounds];
  int survivors = 0;
  for (int i = 0; i < kRounds; ++i) garbage[i] = dgcx_weak_create(old[i] = dgcx_alloc(64));
  dgcx_collect();
  memset(old, 0, kRounds * sizeof *old);
  dgcx_collect_minor();
  for (int i = 0; i < kRounds; ++i) survivors += dgcx_weak_get(garbage[i]) != NULL;
  puts(survivors == kRounds ? "minor" : "full");
}

// A read that is in flight cannot be held there, so this shows what comes of the descriptor.
static int beside_a_direct_descriptor(void) {
  const int modes[] = {O_WRONLY, O_RDONLY, O_RDWR};
  for (size_t i = 0; i < sizeof modes / sizeof *modes; ++i) {
    const int low = open("direct", modes[i] | O_CREAT | O_DIRECT, 0600);
    if (low < 0) return kNotOffered;
    const int high = fcntl(low, F_DUPFD, 700);
    close(low);
    print_kind_of_collection();
    close(high);
  }
  print_kind_of_collection();
  return 0;
}

int main(int argc, char** argv) {
  old = dgcx_alloc(kSize);
  dgcx_collect();
  if (argc < 2 || strcmp(argv[1], "O_DIRECT") == 0) return beside_a_direct_descriptor();
  if (strcmp(argv[1], "unmapped io_uring") == 0) keep_the_ring_in_own_memory();
  return through_a_registered_buffer(strcmp(argv[1], "io_uring") != 0);
}
