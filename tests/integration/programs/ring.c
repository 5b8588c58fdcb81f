// An io_uring that reads into a registered buffer, and can hide itself.
#define _GNU_SOURCE
#include <assert.h>
#include <linux/io_uring.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static struct io_uring_params ring;
static int ring_descriptor;
static unsigned enter_flags = IORING_ENTER_GETEVENTS;
static char* queues;
static struct io_uring_sqe* requests;

// IORING_SETUP_NO_MMAP, from Linux 6.5. The last word of each set of offsets is then an address.
void keep_the_ring_in_own_memory(void) {
  static _Alignas(65536) char memory[2][65536];
  queues = memory[0];
  requests = (struct io_uring_sqe*)memory[1];
  ring.flags = 1U << 14;
  ((uint64_t*)(&ring.cq_off + 1))[-1] = (uintptr_t)queues;
  ((uint64_t*)(&ring.sq_off + 1))[-1] = (uintptr_t)requests;
}

int register_with_a_ring(void* memory, size_t size) {
  const struct iovec buffer = {memory, size};
  ring_descriptor = syscall(SYS_io_uring_setup, 1, &ring);
  if (ring_descriptor < 0 ||
      syscall(SYS_io_uring_register, ring_descriptor, IORING_REGISTER_BUFFERS, &buffer, 1) != 0)
    return 0;
  if (queues != NULL) return 1;
  queues = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring_descriptor, 0);
  requests = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring_descriptor, IORING_OFF_SQES);
  return 1;
}

int give_up_the_descriptor(void) {
  struct io_uring_rsrc_update slot = {.offset = -1U, .data = ring_descriptor};
  if (syscall(SYS_io_uring_register, ring_descriptor, IORING_REGISTER_RING_FDS, &slot, 1) != 1)
    return 0;
  close(ring_descriptor);
  ring_descriptor = (int)slot.offset;
  enter_flags |= IORING_ENTER_REGISTERED_RING;
  return 1;
}

void read_through_the_ring(int from, void** to) {
  *requests = (struct io_uring_sqe){
      .opcode = IORING_OP_READ_FIXED, .fd = from, .addr = (uintptr_t)to, .len = sizeof *to};
  ++*(volatile unsigned*)(queues + ring.sq_off.tail);
  const long done = syscall(SYS_io_uring_enter, ring_descriptor, 1, 1, enter_flags, 0, 0);
  assert(done == 1);
  ++*(volatile unsigned*)(queues + ring.cq_off.head);
}
