// The least that looks like each kind of program, for the fuzzer to start from.

__attribute__((section(".interp"))) const char interpreter[] = "/lib/ld.so";

#ifndef NOT_D
__attribute__((section("__minfo"))) const char modules = 1;
#endif

#ifdef SHARED_RUNTIME
void _d_dso_registry(void);
void (*const registry)(void) = _d_dso_registry;
#endif

#ifdef STATIC_RUNTIME
void rt_init(void) {}
void rt_finalizeFromGC(void) {}
#endif

#ifdef LINKED_IN
__attribute__((section(".dgcx_anchor"))) const char anchor = 1;
#endif
