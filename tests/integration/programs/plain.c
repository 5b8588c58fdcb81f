#include <stdio.h>
#include <stdlib.h>

int main(void) {
  char* volatile block = malloc(10);
  free(block);
  return puts("plain") < 0;
}
