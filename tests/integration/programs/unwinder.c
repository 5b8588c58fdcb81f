// Prints the library that would handle this process's exceptions.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

int main(void) {
  Dl_info info;
  return dladdr(dlsym(RTLD_DEFAULT, "_Unwind_RaiseException"), &info) == 0 ||
         puts(info.dli_fname) < 0;
}
