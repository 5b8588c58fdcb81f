// Legal C programs that a collector could hang or damage. Runs the one that its argument names, or
// lists them. Those that collect on a second thread wait until the first is where they want it.
#define _GNU_SOURCE
#include <dgcx.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

static void* volatile sink;
static atomic_int ready;

static void churn(long mebibytes) {
  for (long i = 0; i < mebibytes * 4096; ++i) sink = dgcx_alloc(256);
}

static pthread_t start(void* (*body)(void*)) {
  pthread_t thread;
  pthread_create(&thread, NULL, body, NULL);
  while (!ready) usleep(1000);
  usleep(50000);
  return thread;
}

static void* flush_all(void* unused) {
  ready = 1;
  fflush(NULL);
  return unused;
}

// A limit has each collection read files.
static int stdio_lock(void) {
  churn(8);
  flockfile(stdout);
  const pthread_t other = start(flush_all);
  churn(64);
  funlockfile(stdout);
  return pthread_join(other, NULL);
}

// Past the wrappers, as in a program that has none.
static void* swallow_a_signal(void* unused) {
  sigset_t all;
  sigfillset(&all);
  dgcx_attach();
  syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, 8);
  ready = 1;
  syscall(SYS_rt_sigtimedwait, &all, NULL, NULL, 8);
  syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &all, NULL, 8);
  while (ready) sink = unused;
  return unused;
}

static int swallowed_signal(void) {
  const pthread_t other = start(swallow_a_signal);
  dgcx_collect();
  ready = 0;
  return pthread_join(other, NULL);
}

static int allocate_and_collect(struct dl_phdr_info* object, size_t size, void* unused) {
  (void)object, (void)size, (void)unused;
  ready = 1;
  usleep(200000);
  churn(8);
  dgcx_collect();
  return 1;
}

static void* walk_objects(void* unused) {
  dgcx_attach();
  dl_iterate_phdr(allocate_and_collect, NULL);
  return unused;
}

static int loader_lock(void) {
  churn(1);
  const pthread_t other = start(walk_objects);
  dgcx_collect();
  return pthread_join(other, NULL);
}

static void* collect(void* unused) {
  dgcx_collect();
  return unused;
}

static int is_intact;

static void coroutine(void) {
  long* volatile own = dgcx_alloc(256);
  pthread_t other;
  *own = 7;
  dgcx_collect();
  pthread_create(&other, NULL, collect, NULL);
  pthread_join(other, NULL);
  churn(8);
  is_intact = *own == 7;
}

static void* switch_stacks(void* unused) {
  enum { kStackSize = 1 << 20 };
  ucontext_t* contexts = calloc(2, sizeof *contexts);
  long* volatile own = dgcx_alloc(256);
  *own = 9;
  getcontext(&contexts[1]);
  contexts[1].uc_stack = (stack_t){.ss_sp = malloc(kStackSize), .ss_size = kStackSize};
  contexts[1].uc_link = &contexts[0];
  dgcx_add_range(contexts[1].uc_stack.ss_sp, kStackSize);
  makecontext(&contexts[1], coroutine, 0);
  swapcontext(&contexts[0], &contexts[1]);
  ready += is_intact && *own == 9;
  return unused;
}

static int other_stack(void) {
  pthread_t other;
  switch_stacks(NULL);
  pthread_create(&other, NULL, switch_stacks, NULL);
  pthread_join(other, NULL);
  return ready != 2;
}

__attribute__((noinline)) static void use_block(size_t size) {
  memset(dgcx_alloc_data(size), 1, size);
}

static int one_large_block_at_a_time(void) {
  struct rusage usage;
  for (int i = 0; i < 6; ++i) use_block((size_t)100 << 20);
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss > 150 << 10;
}

int main(int argc, char** argv) {
#define CASE(name)                      \
  if (argc < 2)                         \
    puts(#name);                        \
  else if (strcmp(argv[1], #name) == 0) \
    return name();
  CASE(stdio_lock)
  CASE(swallowed_signal)
  CASE(loader_lock)
  CASE(other_stack)
  CASE(one_large_block_at_a_time)
  return argc < 2 ? 0 : 2;
}
