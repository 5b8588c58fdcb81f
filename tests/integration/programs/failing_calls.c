// Preloaded. Makes the system calls of libdgcx.so fail, and nobody else's.
//
// FAIL_FIRST and FAIL_LAST number the calls that fail, from 1. Each call is logged by name to the
// file that FAIL_LOG names.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static uintptr_t code_begin, code_end;
static long first, last;
static atomic_long calls;
static long (*real_syscall)(long, ...);

static int find_library(struct dl_phdr_info* object, size_t size, void* context) {
  (void)size, (void)context;
  if (strstr(object->dlpi_name, "libdgcx.so") == NULL) return 0;
  for (int i = 0; i < object->dlpi_phnum; ++i) {
    if ((object->dlpi_phdr[i].p_flags & PF_X) == 0) continue;
    code_begin = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
    code_end = code_begin + object->dlpi_phdr[i].p_memsz;
  }
  return 1;
}

// Not a constructor, since the library's own may run first.
static void set_up(void) {
  if (real_syscall != NULL) return;
  real_syscall = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
  dl_iterate_phdr(find_library, NULL);
  first = strtol(getenv("FAIL_FIRST"), NULL, 10);
  last = strtol(getenv("FAIL_LAST"), NULL, 10);
  close(creat(getenv("FAIL_LOG"), 0600));
}

static bool fails(const char* name, const void* caller) {
  set_up();
  if ((uintptr_t)caller < code_begin || (uintptr_t)caller >= code_end) return false;
  const struct iovec line[] = {{(void*)name, strlen(name)}, {"\n", 1}};
  // Each time, since the thread that tracks writes has descriptors of its own.
  const int log = open(getenv("FAIL_LOG"), O_WRONLY | O_APPEND);
  if (writev(log, line, 2) < 0 || close(log) != 0) abort();
  const long number = ++calls;
  if (number < first || number > last) return false;
  errno = ENOMEM;
  return true;
}

#define FAILS() fails(__func__, __builtin_return_address(0))

void* mmap(void* address, size_t size, int protection, int flags, int file, off_t offset) {
  if (FAILS()) return MAP_FAILED;
  return (void*)real_syscall(SYS_mmap, address, size, protection, flags, file, offset);
}

void* mremap(void* address, size_t old_size, size_t new_size, int flags, ...) {
  if (FAILS()) return MAP_FAILED;
  return (void*)real_syscall(SYS_mremap, address, old_size, new_size, flags);
}

int munmap(void* address, size_t size) {
  return FAILS() ? -1 : (int)real_syscall(SYS_munmap, address, size);
}

int mprotect(void* address, size_t size, int protection) {
  return FAILS() ? -1 : (int)real_syscall(SYS_mprotect, address, size, protection);
}

int madvise(void* address, size_t size, int advice) {
  return FAILS() ? -1 : (int)real_syscall(SYS_madvise, address, size, advice);
}

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*),
                   void* argument) {
  if (FAILS()) return EAGAIN;
  return ((__typeof__(pthread_create)*)dlsym(RTLD_NEXT, __func__))(thread, attributes, body,
                                                                   argument);
}

// Null for a call that cannot fail in the way that it is used.
static const char* name_of(long number) {
  switch (number) {
    case SYS_membarrier:
      return "membarrier";
    case SYS_userfaultfd:
      return "userfaultfd";
    case SYS_close_range:
      return "close_range";
    case SYS_openat:
      return "openat";
    case SYS_ioctl:
      return "ioctl";
    default:
      return NULL;
  }
}

long syscall(long number, ...) {
  set_up();
  if (name_of(number) != NULL && fails(name_of(number), __builtin_return_address(0))) return -1;
  long arguments[6];
  va_list list;
  va_start(list, number);
  for (int i = 0; i < 6; ++i) arguments[i] = va_arg(list, long);
  va_end(list);
  return real_syscall(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                      arguments[5]);
}
