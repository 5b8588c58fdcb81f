// Part of tango_host.c. The linker can wrap only a call that goes from one object to another.
void throw_finalize_exception(void);

void onFinalizeError(void* class_info, void* exception) {
  (void)class_info;
  (void)exception;
  throw_finalize_exception();
}
