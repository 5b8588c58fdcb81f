// Uses the thread functions while there is no collector yet.
void thread_suspendAll(void);
void thread_resumeAll(void);

int main(void) {
  thread_suspendAll();
  thread_resumeAll();
  return 0;
}
