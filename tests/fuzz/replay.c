// replay COUNT FILES: gives the fuzzer's targets each file, and that many seeded random inputs.

#include "targets.c"

int main(int count, char **arguments) {
  static uint8_t bytes[1 << 16];
  CHECK(count > 1);
  for (int k = 2; k < count; k++) {
    FILE *file = fopen(arguments[k], "rb");
    CHECK(file != NULL);
    printf("test fuzz::%s ... ", arguments[k]), fflush(stdout);
    CHECK(fuzz(bytes, fread(bytes, 1, sizeof bytes, file)));
    fclose(file), puts("ok");
  }
  printf("test fuzz::random_inputs ... ");
  for (long left = atol(arguments[1]); left > 0; left--) {
    double units[600];
    fill_random(units, 600);
    // Most inputs keep to the low bytes, which are ordinary numbers and fields, and so get further.
    const double top = left % 3 ? 195 : 256;
    for (int k = 0; k < 600; k++) bytes[k] = (uint8_t)(units[k] * (k % 50 ? top : 256));
    kantor_info method = {.size = sizeof method};
    OK(kantor_method_info((int32_t)(left / 3 % kantor_method_count()), &method));
    bytes[sprintf((char *)bytes, "%s", method.name)] = '\n';
    CHECK(fuzz(bytes, 600));
  }
  return puts("ok") < 0;
}
