// The only pointer to a young block reaches an old one through pinned pages. Usage: device_writes
// HOW
#define _GNU_SOURCE
#include <assert.h>
#include <dgcx.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { kNotOffered = 77, kSize = 1 << 20, kRounds = 20 };

static void** old;
static void* volatile lately;
static dgcx_weak* weak[kRounds];
static struct io_uring_params ring;
static int ring_descriptor;
static unsigned enter_flags = IORING_ENTER_GETEVENTS;
static char* queues;
static struct io_uring_sqe* requests;

// IORING_SETUP_NO_MMAP, from Linux 6.5. The last word of each set of offsets is then an address.
static void keep_the_ring_in_own_memory(void) {
  static _Alignas(65536) char memory[2][65536];
  queues = memory[0];
  requests = (struct io_uring_sqe*)memory[1];
  ring.flags = 1U << 14;
  ((uint64_t*)(&ring.cq_off + 1))[-1] = (uintptr_t)queues;
  ((uint64_t*)(&ring.sq_off + 1))[-1] = (uintptr_t)requests;
}

static int register_with_a_ring(void) {
  const struct iovec buffer = {old, kSize};
  ring_descriptor = syscall(SYS_io_uring_setup, 1, &ring);
  if (ring_descriptor < 0 ||
      syscall(SYS_io_uring_register, ring_descriptor, IORING_REGISTER_BUFFERS, &buffer, 1) != 0)
    return 0;
  if (queues != NULL) return 1;
  queues = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring_descriptor, 0);
  requests = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring_descriptor, IORING_OFF_SQES);
  return 1;
}

static int give_up_the_descriptor(void) {
  struct io_uring_rsrc_update slot = {.offset = -1U, .data = ring_descriptor};
  if (syscall(SYS_io_uring_register, ring_descriptor, IORING_REGISTER_RING_FDS, &slot, 1) != 1)
    return 0;
  close(ring_descriptor);
  ring_descriptor = (int)slot.offset;
  enter_flags |= IORING_ENTER_REGISTERED_RING;
  return 1;
}

static void read_through_the_ring(int from, void** to) {
  *requests = (struct io_uring_sqe){
      .opcode = IORING_OP_READ_FIXED, .fd = from, .addr = (uintptr_t)to, .len = sizeof *to};
  ++*(volatile unsigned*)(queues + ring.sq_off.tail);
  const long done = syscall(SYS_io_uring_enter, ring_descriptor, 1, 1, enter_flags, 0, 0);
  assert(done == 1);
  ++*(volatile unsigned*)(queues + ring.cq_off.head);
}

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
  if (pipe(ends) != 0 || !register_with_a_ring() || (closes && !give_up_the_descriptor()))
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
