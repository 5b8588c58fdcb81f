// With LIBRARY defined, a library with a thread-local pointer. Without, a program that runs the
// scenario that its first argument names.
#ifdef LIBRARY
_Thread_local void* slots[20000];  // Too many for static TLS.
void** slot(void) { return &slots[19999]; }
#else
#define _GNU_SOURCE
#include <dgcx.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_int stage;
static dgcx_weak* weak;

static void await(int wanted) {
  while (stage != wanted) sched_yield();
}

// Unmasks its signals when a byte arrives on standard input.
static void* deaf(void* unused) {
  sigset_t all;
  sigfillset(&all);
  dgcx_attach();
  pthread_setname_np(pthread_self(), "deaf");
  syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, 8);  // Past the wrappers.
  stage = 1;
  char byte = 0;
  stage = read(STDIN_FILENO, &byte, 1) == 1 ? 2 : 3;
  pthread_sigmask(SIG_UNBLOCK, &all, NULL);
  return unused;
}

static void* fill(void* slot) {
  weak = dgcx_weak_create(*(void**)slot = dgcx_alloc(100));
  return NULL;
}

static void* hold_in_library(void* library) {
  dgcx_attach();
  pthread_t filler;
  pthread_create(&filler, NULL, fill, ((void** (*)(void))dlsym(library, "slot"))());
  pthread_join(filler, NULL);
  stage = 1;
  await(2);
  return NULL;
}

int main(int argc, char** argv) {
  pthread_t thread;
  if (argc > 2) {
    pthread_create(&thread, NULL, hold_in_library, dlopen(argv[2], RTLD_NOW));
  } else {
    pthread_create(&thread, NULL, deaf, NULL);
  }
  await(1);
  dgcx_collect();
  const int succeeded = argc > 2 ? dgcx_weak_get(weak) != NULL : stage == 2;
  stage = 2;
  pthread_join(thread, NULL);
  return succeeded ? 0 : 1;
}
#endif
