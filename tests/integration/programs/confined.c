// Runs a program where a way to track writes is ruled out. Usage: confined HOW PROGRAM ARGUMENTS
#define _GNU_SOURCE
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { kCannotConfine = 77 };

// The action is for each call whose word at `field` has this value.
static int filter_if(unsigned call, unsigned field, unsigned value, unsigned action) {
  struct sock_filter code[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, field),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, action),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const struct sock_fprog program = {sizeof code / sizeof *code, code};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

static int filter(unsigned call, unsigned action) {
  return filter_if(call, offsetof(struct seccomp_data, nr), call, action);
}

// A container has no /dev/userfaultfd. To refuse its one request comes to the same.
static int hide_device(void) {
  enum { kNewUserfaultfd = 0xAA00, kLowHalf = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 4 : 0 };
  return filter_if(SYS_ioctl, offsetof(struct seccomp_data, args[1]) + kLowHalf, kNewUserfaultfd,
                   SECCOMP_RET_ERRNO | EPERM);
}

static int forbid_userfaultfd(unsigned action) {
  return hide_device() || filter(SYS_userfaultfd, action);
}

static int confine(const char* how) {
  if (strcmp(how, "old-kernel") == 0) return personality(PER_LINUX | UNAME26) < 0;
  if (strcmp(how, "refusing") == 0) return forbid_userfaultfd(SECCOMP_RET_ERRNO | EPERM);
  if (strcmp(how, "killing") == 0) return forbid_userfaultfd(SECCOMP_RET_KILL_PROCESS);
  if (strcmp(how, "no-device") == 0) return hide_device();
  if (strcmp(how, "device-only") == 0) return filter(SYS_userfaultfd, SECCOMP_RET_ERRNO | EPERM);
  if (strcmp(how, "harmless") == 0) return filter(SYS_reboot, SECCOMP_RET_KILL_PROCESS);
  // An empty folder covers /proc, for this process alone.
  return strcmp(how, "no-proc") != 0 || unshare(CLONE_NEWUSER | CLONE_NEWNS) ||
         mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
         mount("none", "/proc", "tmpfs", 0, NULL);
}

int main(int argc, char** argv) {
  if (argc < 3 || confine(argv[1]) != 0) return kCannotConfine;
  execvp(argv[2], argv + 2);
  return 1;
}
