// What bindings rely on: traits, storage, and indices that count from 1.

#include "check.h"

#include <stddef.h>

static void traits_tell_the_calls_that_serve(void) {
  kantor_info method = {.size = sizeof method};
  for (int32_t k = 0; k < kantor_method_count(); k++) {
    OK(kantor_method_info(k, &method));
    kantor_solver *s = create(method.name);
#define SERVES(call) (call, strstr(kantor_error_message(s), "does not serve") == NULL)
    CHECK(SERVES(solve_small(s)) == !!(method.traits & KANTOR_TRAIT_SOLVE));
    CHECK(SERVES(kantor_fit(s, &UNIFORM, 1)) == !!(method.traits & KANTOR_TRAIT_FIT));
    CHECK(SERVES(kantor_transform(s, &UNIFORM, 1)) == !!(method.traits & KANTOR_TRAIT_TRANSFORM));
    CHECK(SERVES(kantor_update(s, &UNIFORM, 1)) == !!(method.traits & KANTOR_TRAIT_UPDATE));
    CHECK(SERVES(kantor_load(s, "", 0)) == !!(method.traits & KANTOR_TRAIT_MODEL));
    kantor_solver_destroy(s);
  }
}

static void a_shorter_info_is_not_overrun(void) {
  kantor_info info = {.size = offsetof(kantor_info, traits), .traits = 12345};
  OK(kantor_method_info(0, &info));
  OK(kantor_result_info(info.name, 0, &info));
  CHECK(info.traits == 12345 && strcmp(info.name, "value") == 0);
}

static int32_t storage_of(const char *method, const char *result) {
  kantor_solver *s = create(method);
  kantor_measure line = cloud(COST, 6, 1);
  int32_t storage;
  OK(kantor_solve(s, &line, &line, NULL));
  OK(kantor_get_storage(s, result, 0, &storage));
  kantor_solver_destroy(s);
  return storage;
}

static void storage_is_told(void) {
  CHECK(storage_of("emd", "plan") == KANTOR_STORAGE_SPARSE);
  CHECK(storage_of("sinkhorn", "plan") == KANTOR_STORAGE_DENSE);
  CHECK(storage_of("lowrank", "plan") == KANTOR_STORAGE_COMPUTED);
  CHECK(storage_of("emd", "source_gradient") == KANTOR_STORAGE_COMPUTED);
}

static void indices_follow_the_base(void) {
  kantor_solver *s = create("emd");
  const double broken[] = {1, NAN};
  int64_t i[4], j[4], count;
  double mass[4];
  REFUSED(s, kantor_set_index_base(s, 2), KANTOR_ERROR_INPUT, "0 or 1");
  OK(kantor_set_index_base(s, 1));
  REFUSED(s, solve_cost(s, kantor_vector(broken, 2)), KANTOR_ERROR_INPUT, "cost[2, 1]");
  OK(solve_small(s));
  REFUSED(s, kantor_get_shape(s, "plan", 0, i, j), KANTOR_ERROR_INPUT, "must be 1");
  OK(kantor_get_triplets(s, "plan", 1, i, j, mass, 4, &count));
  CHECK(count == 4);
  for (int k = 0; k < 4; k++) CLOSE(mass[k], PLAN[3 * (i[k] - 1) + j[k] - 1], 1e-15);
  kantor_solver_destroy(s);
}

int main(void) {
  RUN(traits_tell_the_calls_that_serve);
  RUN(a_shorter_info_is_not_overrun);
  RUN(storage_is_told);
  RUN(indices_follow_the_base);
  return 0;
}
