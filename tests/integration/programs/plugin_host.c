// Loads all the plugins named, uses them and unloads them, three times over.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

// A C program's own names must not be disturbed.
int gc_init(void) { return 42; }

static int call(void* plugin, const char* name) { return ((int (*)(void))dlsym(plugin, name))(); }

int main(int argc, char** argv) {
  enum { kMaxPlugins = 4 };
  const int scope = getenv("PLUGINS_GLOBAL") != NULL ? RTLD_GLOBAL : RTLD_LOCAL;
  for (int round = 0; round < 3; ++round) {
    void* plugins[kMaxPlugins];
    for (int i = 1; i < argc && i < kMaxPlugins; ++i) {
      plugins[i] = dlopen(argv[i], RTLD_NOW | scope);
      if (plugins[i] == NULL || dlerror() != NULL || !call(plugins[i], "plugin_start")) return 1;
      printf("%d", call(plugins[i], "plugin_work"));
    }
    for (int i = 1; i < argc && i < kMaxPlugins; ++i) {
      if (!call(plugins[i], "plugin_stop") || dlclose(plugins[i]) != 0) return 2;
    }
  }
  return gc_init() == 42 ? 0 : 3;
}
