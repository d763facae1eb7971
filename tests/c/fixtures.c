// Every saved model loads, and saves to the same bytes. It runs from the root of the checkout.

#include "check.h"

static void every_method_with_a_model_has_a_fixture_that_loads(void) {
  static char bytes[1 << 16], again[1 << 16], path[128];
  kantor_info method = {.size = sizeof method};
  for (int32_t k = 0; k < kantor_method_count(); k++) {
    OK(kantor_method_info(k, &method));
    if (!(method.traits & KANTOR_TRAIT_MODEL)) continue;
    int found = 0;
    for (int format = 1; format <= 3; format++) {
      sprintf(path, "tests/fixtures/%s.format%d", method.name, format);
      FILE *file = fopen(path, "rb");
      if (!file) continue;
      int64_t size = (int64_t)fread(bytes, 1, sizeof bytes, file), saved;
      kantor_solver *s = create(method.name);
      OK(kantor_load(s, bytes, size));
      OK(kantor_save(s, again, sizeof again, &saved));
      CHECK(saved == size && memcmp(bytes, again, (size_t)size) == 0);
      kantor_solver_destroy(s), fclose(file), found++;
    }
    check_at(found > 0, path, __FILE__, __LINE__);
  }
}

int main(void) {
  RUN(every_method_with_a_model_has_a_fixture_that_loads);
  return 0;
}
