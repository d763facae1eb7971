// Bad input, and calls out of order: an error that names the cause, and a handle that still works.

#include "cases.h"

// A bad array is refused by name, unless the method never reads it.
static void refused_or_unread(kantor_solver *s, const Case *c, const Problem *p,
                              const Outcome *clean, const char *name, const char *place) {
  Outcome got = run_on(s, c, p);
  int is_named = is_refusal(&got) && says(&got, name) && says(&got, place) && isnan(got.value);
  EXPECT(c, got, name, is_named || is_identical(&got, clean));
}

static void bad_numbers_are_refused_by_name_and_index(const Case *c) {
  if (sets(c, KANTOR_OPTION_WARM_START)) return;
  kantor_solver *s = solver_for(c);
  Problem p = usual(c);
  Outcome clean = run_on(s, c, &p);
  const double bad[] = {NAN, -INFINITY, INFINITY, -0.25};
  for (int k = 0; k < 4; k++) {
    for (int at = 0; at < 2 * FIELDS + 1; at++) {
      int is_cost = at == 2 * FIELDS;
      Array a = is_cost ? p.cost : p.sides[at / FIELDS][at % FIELDS];
      if (!a.data || (is_cost && k > 1) || (at % FIELDS != WEIGHTS && k > 2)) continue;
      double *entry = a.data + 5 * a.cols, kept = *entry;
      *entry = bad[k];
      refused_or_unread(s, c, &p, &clean, is_cost ? "cost" : FIELD_NAMES[at % FIELDS], "[5");
      *entry = kept;
    }
  }
  Outcome after = run_on(s, c, &p);
  EXPECT(c, after, "after the errors", is_identical(&after, &clean));
  kantor_solver_destroy(s);
}

static void bad_sizes_and_totals_are_refused(const Case *c) {
  if (sets(c, KANTOR_OPTION_WARM_START)) return;
  kantor_solver *s = solver_for(c);
  Problem p = usual(c);
  Outcome clean = run_on(s, c, &p);
  for (int side = 0; side < 2; side++) {
    p = usual(c), p.sides[side][WEIGHTS].rows--;
    refused_or_unread(s, c, &p, &clean, "weights", side ? "8" : "11");
    p = usual(c), p.sides[side][FEATURES].rows--;
    refused_or_unread(s, c, &p, &clean, "features", side ? "8" : "11");
    p = usual(c), p.sides[side][STRUCTURE].cols--;
    refused_or_unread(s, c, &p, &clean, "structure", side ? "8" : "11");
    p = usual(c);
    EACH(x, p.sides[side][WEIGHTS]) *x = 0;
    refused_or_unread(s, c, &p, &clean, "weights", "0");
    p = sized(c, side ? N : 0, side ? 0 : M, c->d);
    refused_or_unread(s, c, &p, &clean, "", "");
  }
  kantor_solver_destroy(s);
}

static void unequal_totals_are_refused_unless_the_problem_takes_them(const Case *c) {
  Problem p = usual(c);
  Outcome clean = run(c, &p);
  EACH(x, p.sides[1][WEIGHTS]) *x *= 1.1;
  Outcome got = run(c, &p);
  if (c->option && (sets(c, KANTOR_OPTION_MASS) || strstr(c->option, "penalty"))) {
    EXPECT(c, got, "a relaxed problem", is_answer(&got));
  } else if (got.status < 0) {
    EXPECT(c, got, "totals 1 and 1.1",
           is_refusal(&got) && says(&got, "1.1") && says(&got, "normalize"));
  } else {
    EXPECT(c, got, "a method that scales the weights", is_near(got.value, clean.value, 1e-6));
  }
}

static void malformed_views_are_refused(const Case *c) {
  kantor_solver *s = solver_for(c);
  Problem p = usual(c);
  const double *data = p.sides[0][WEIGHTS].data;
  const int64_t rising[N + 1] = {0, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2}, falling[N + 1] = {0, 2, 1};
  const int64_t repeated[] = {1, 1}, beyond[] = {0, N}, negative[] = {-1, 0};
  for (int at = 0; at < 3; at++) {
    const Array *own = at == 0 ? &p.cost : &p.sides[0][at == 1 ? COORDINATES : STRUCTURE];
    const int64_t cols = own->cols;
    kantor_matrix garbage;
    memset(&garbage, 0x5a, sizeof garbage);
    const kantor_matrix views[] = {garbage,
                                   kantor_dense(NULL, N, cols, cols, 1),
                                   kantor_dense(data, N, cols, INT64_MAX / 4, 1),
                                   kantor_dense(data, N, cols, INT64_MIN, 1),
                                   kantor_dense(data, INT64_MAX, INT64_MAX, 0, 0),
                                   kantor_dense(data, -1, cols, cols, 1),
                                   kantor_shape(N, cols),
                                   kantor_callback(NULL, NULL, N, cols, 0),
                                   kantor_grid(2, NULL, NULL, NULL),
                                   kantor_csr(NULL, repeated, data, N, cols),
                                   kantor_csr(rising, NULL, data, N, cols),
                                   kantor_csr(rising, repeated, data, N, cols),
                                   kantor_csr(rising, beyond, data, N, cols),
                                   kantor_csr(rising, negative, data, N, cols),
                                   kantor_csr(falling, repeated, data, N, cols)};
    for (size_t k = 0; own->data && k < sizeof views / sizeof *views; k++) {
      kantor_measure pair[2] = {measure_of(&p, 0), measure_of(&p, 1)};
      *(at == 2 ? &pair[0].structure : at == 1 ? &pair[0].points : &garbage) = views[k];
      kantor_matrix cost = at == 0 ? views[k] : view_of(p.cost, PACKED);
      Outcome got = outcome_of(s, c->method.name, call_on(s, c, pair, &cost));
      EXPECT(c, got, at == 0 ? "cost" : FIELD_NAMES[at], is_refusal(&got));
    }
  }
  kantor_solver_destroy(s);
}

static void bad_matrix_options_are_refused_by_name(const Case *c) {
  kantor_info option = {.size = sizeof option};
  const Problem p = usual(c);
  const Outcome clean = run(c, &p);
  const double broken[] = {1, -INFINITY};
  const kantor_matrix matrices[] = {kantor_vector(broken, 2), kantor_vector(NULL, 2),
                                    view_of(random_array(37, 31, 1), PACKED)};
  for (int32_t k = 0; !c->option && k < 3 * kantor_option_count(c->method.name); k++) {
    OK(kantor_option_info(c->method.name, k / 3, &option));
    if (option.value_type != KANTOR_TYPE_MATRIX) continue;
    kantor_solver *s = solver_for(c);
    const int32_t status = kantor_set_matrix(s, option.name, &matrices[k % 3]);
    Outcome got = outcome_of(s, c->method.name, status < 0 ? status : call(s, c, &p));
    EXPECT(c, got, option.name, is_refusal(&got) && says(&got, option.name));
    OK(kantor_set_matrix(s, option.name, NULL));
    got = run_on(s, c, &p);
    EXPECT(c, got, option.name, is_identical(&got, &clean));
    kantor_solver_destroy(s);
  }
}

#define FAILS(call)                                                                         \
  check_at((status = (call)) < 0 && status != KANTOR_ERROR_INTERNAL, #call, c->method.name, \
           __LINE__)

static void every_getter_fails(kantor_solver *s, const Case *c, const char *name, int64_t index,
                               void *out) {
  int32_t status;
  const kantor_matrix x = kantor_vector(COST, 1);
  FAILS(kantor_get_real(s, name, out));
  FAILS(kantor_get_int(s, name, out));
  FAILS(kantor_get_shape(s, name, index, out, out));
  FAILS(kantor_get_storage(s, name, index, out));
  FAILS(kantor_get_matrix(s, name, index, out, N, M, M, 1));
  FAILS(kantor_get_triplets(s, name, index, NULL, NULL, NULL, 0, out));
  FAILS(kantor_apply(s, name, index, 0, &x, out, N, 1, 1, 1));
}

static void null_and_the_wrong_order_are_refused(const Case *c) {
  if (c->option) return;
  kantor_solver *s = solver_for(c);
  Problem p = usual(c);
  const kantor_measure pair[2] = {measure_of(&p, 0), measure_of(&p, 1)};
  kantor_info info = {.size = sizeof info};
  int32_t status;
  int64_t size;
  FAILS(kantor_update(s, pair, c->count));
  FAILS(kantor_save(s, NULL, 0, &size));
  if (c->method.traits & KANTOR_TRAIT_FIT) FAILS(kantor_transform(s, pair, c->count));
  for (int32_t k = 0; k < kantor_result_count(c->method.name); k++) {
    OK(kantor_result_info(c->method.name, k, &info));
    every_getter_fails(s, c, info.name, 0, entries);
  }
  Outcome clean = run_on(s, c, &p);
  for (int32_t k = 0; k < kantor_result_count(c->method.name); k++) {
    OK(kantor_result_info(c->method.name, k, &info));
    every_getter_fails(s, c, info.name, 0, NULL);
    every_getter_fails(NULL, c, info.name, 0, entries);
    every_getter_fails(s, c, NULL, 0, entries);
    FAILS(kantor_get_shape(s, info.name, INT64_MIN, &size, &size));
    FAILS(kantor_get_shape(s, info.name, INT64_MAX, &size, &size));
    FAILS(kantor_get_matrix(s, info.name, 0, entries, 1000, 1001, 1001, 1));
    FAILS(kantor_apply(s, info.name, 0, 0, NULL, entries, N, 1, 1, 1));
  }
  for (int32_t k = 0; k < kantor_option_count(c->method.name); k++) {
    OK(kantor_option_info(c->method.name, k, &info));
    FAILS(kantor_set_text(s, info.name, NULL));
    FAILS(kantor_get_option_real(s, info.name, NULL));
    FAILS(kantor_get_option_int(s, info.name, NULL));
    FAILS(kantor_get_option_text(s, info.name, NULL));
    FAILS(kantor_option_choice(c->method.name, info.name, 0, NULL));
  }
  Outcome kept = outcome_of(s, c->method.name, clean.status);
  EXPECT(c, kept, "results after failed getters", is_identical(&kept, &clean));
  for (int k = 0; k < 2; k++) {
    // First the solver is NULL, and then what goes with it.
    kantor_solver *t = k ? s : NULL;
    const kantor_measure *m = k ? NULL : pair;
    const char *name = k ? NULL : KANTOR_OPTION_THREADS, *text;
    FAILS(kantor_solve(t, m, pair, NULL));
    FAILS(kantor_solve(t, pair, m, NULL));
    FAILS(kantor_reserve(t, m, m, NULL));
    FAILS(kantor_workspace_bytes(t, m, m, NULL, &size));
    FAILS(kantor_workspace_bytes(t, pair, pair, NULL, NULL));
    FAILS(kantor_pairwise(t, m, 2, NULL, 0, entries));
    FAILS(kantor_pairwise(t, pair, 2, pair, 2, NULL));
    FAILS(kantor_pairwise(t, pair, -1, NULL, 0, entries));
    FAILS(kantor_fit(t, m, 2));
    FAILS(kantor_fit(t, pair, 0));
    FAILS(kantor_update(t, m, 2));
    FAILS(kantor_transform(t, m, 2));
    FAILS(kantor_transform(t, pair, -1));
    FAILS(kantor_save(t, entries, 8, NULL));
    FAILS(kantor_load(t, NULL, 8));
    FAILS(kantor_set_real(t, name, 1));
    FAILS(kantor_set_int(t, name, 1));
    FAILS(kantor_set_text(t, name, ""));
    FAILS(kantor_set_matrix(t, name, NULL));
    FAILS(kantor_reset_option(t, name));
    FAILS(kantor_get_option_real(t, name, entries));
    FAILS(kantor_get_option_int(t, name, &size));
    FAILS(kantor_get_option_text(t, name, &text));
    FAILS(kantor_set_index_base(t, k ? 2 : 0));
    CHECK((kantor_set_progress(t, NULL, NULL) == KANTOR_OK) == k);
    CHECK((kantor_set_cancel(t, NULL) == KANTOR_OK) == k);
    CHECK((kantor_set_pool(t, NULL) == KANTOR_OK) == k);
    CHECK((kantor_set_communicator(t, NULL) == KANTOR_OK) == k);
    FAILS(kantor_option_info(k ? c->method.name : NULL, 0, k ? NULL : &info));
    FAILS(kantor_result_info(k ? c->method.name : NULL, 0, k ? NULL : &info));
    FAILS(kantor_option_choice(k ? c->method.name : NULL, NULL, 0, &text));
    FAILS(kantor_result_count(NULL));
  }
  Outcome after = run_on(s, c, &p);
  EXPECT(c, after, "after the errors", is_identical(&after, &clean));
  kantor_solver_destroy(s);
}

int main(void) {
  find_cases(1);
  ON_EVERY_CASE(bad_numbers_are_refused_by_name_and_index);
  ON_EVERY_CASE(bad_sizes_and_totals_are_refused);
  ON_EVERY_CASE(unequal_totals_are_refused_unless_the_problem_takes_them);
  ON_EVERY_CASE(malformed_views_are_refused);
  ON_EVERY_CASE(bad_matrix_options_are_refused_by_name);
  ON_EVERY_CASE(null_and_the_wrong_order_are_refused);
  return failures > 0;
}
