// With RUNTIME defined, a library that looks like a druntime from some other compiler. Without, a
// program that uses it.
#include <stdio.h>

int _d_run_main(void);

#ifdef RUNTIME
void rt_finalizeFromGC(void) {}
int _d_run_main(void) { return puts("ran") < 0; }
#else
int main(void) { return _d_run_main(); }
#endif
