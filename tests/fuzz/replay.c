// Gives each file that is an argument to the fuzzer's targets.

#include "targets.c"

int main(int count, char **paths) {
  static uint8_t bytes[1 << 16];
  CHECK(count > 1);
  for (int k = 1; k < count; k++) {
    FILE *file = fopen(paths[k], "rb");
    CHECK(file != NULL);
    printf("test fuzz::%s ... ", paths[k]), fflush(stdout);
    fuzz(bytes, fread(bytes, 1, sizeof bytes, file));
    fclose(file), puts("ok");
  }
}
