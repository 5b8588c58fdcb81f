// Runs a program where writes cannot be tracked. Usage: confined HOW PROGRAM ARGUMENTS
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

static int filter(unsigned call, unsigned action) {
  struct sock_filter code[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, action),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const struct sock_fprog program = {sizeof code / sizeof *code, code};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

static int confine(const char* how) {
  if (strcmp(how, "old-kernel") == 0) return personality(PER_LINUX | UNAME26) < 0;
  if (strcmp(how, "refusing") == 0) return filter(SYS_userfaultfd, SECCOMP_RET_ERRNO | EPERM);
  if (strcmp(how, "killing") == 0) return filter(SYS_userfaultfd, SECCOMP_RET_KILL_PROCESS);
  if (strcmp(how, "harmless") == 0) return filter(SYS_reboot, SECCOMP_RET_KILL_PROCESS);
  // An empty folder covers /proc, for this process alone.
  return strcmp(how, "no-proc") != 0 || unshare(CLONE_NEWUSER | CLONE_NEWNS) ||
         mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
         mount("none", "/proc", "tmpfs", 0, NULL);
}

int main(int argc, char** argv) {
  if (argc < 3 || confine(argv[1]) != 0) return kCannotConfine;
  execv(argv[2], argv + 2);
  return 1;
}
