// Built with -fexceptions. See unwind.h.

struct pending_cleanup {
  void (*function)(void*);
  void* context;
};

static void run_cleanup(const struct pending_cleanup* pending) {
  pending->function(pending->context);
}

void dgcx_call_with_cleanup(void (*body)(void*), void (*cleanup)(void*), void* context) {
  __attribute__((cleanup(run_cleanup), unused))
  const struct pending_cleanup pending = {cleanup, context};
  body(context);
}
