// A call is cancelled at each callback in turn. The linker gives the library a clock that jumps a
// second at each reading, so that every poll calls back.

#include "../methods/cases.h"

#include <time.h>

int __wrap_clock_gettime(clockid_t clock, struct timespec *now) {
  static long readings;
  *now = (struct timespec){.tv_sec = __atomic_add_fetch(&readings, 1, __ATOMIC_RELAXED)};
  return (void)clock, 0;
}

static long calls_left;

static int32_t count_down(void *user, const kantor_progress *progress) {
  return (void)user, (void)progress, calls_left-- == 0;
}

// Each of the first callbacks, and then ever fewer.
static long after(long k) { return k + 1 + k / 32 * k / 8; }

static int is_feasible(kantor_solver *s, const Problem *p) {
  const int64_t n = p->sides[0][WEIGHTS].rows, m = p->sides[1][WEIGHTS].rows;
  double error;
  if (kantor_get_real(s, KANTOR_RESULT_MARGINAL_ERROR, &error) != KANTOR_OK) return 1;
  if (kantor_get_matrix(s, KANTOR_RESULT_PLAN, 0, entries, n, m, m, 1) != KANTOR_OK) return 1;
  double missed = 0;
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = 0; j < m; j++) sum += entries[i * m + j];
    missed += fabs(sum - p->sides[0][WEIGHTS].data[i]);
  }
  return missed <= error + 1e-6;
}

static void a_cancelled_call_leaves_its_result_and_a_usable_handle(const Case *c) {
  if (sets(c, KANTOR_OPTION_WARM_START) || sets(c, KANTOR_OPTION_METRIC)) return;
  const Problem p = usual(c);
  const Outcome whole = run(c, &p);
  kantor_solver *s = solver_for(c);
  OK(kantor_set_progress(s, count_down, NULL));
  OK(kantor_set_real(s, KANTOR_OPTION_GRACE_TIME, INFINITY));
  for (long k = 0;; k = after(k)) {
    calls_left = k;
    Outcome got = run_on(s, c, &p);
    if (calls_left >= 0) {
      EXPECT(c, got, "not cancelled", k > 0 && is_identical(&got, &whole));
      break;
    }
    // A fit may have no value yet, and a call may finish in spite of a late stop.
    int is_solve = c->method.traits & KANTOR_TRAIT_SOLVE;
    int is_late = got.status == whole.status && is_near(got.value, whole.value, 1e-2);
    EXPECT(c, got, "cancelled", got.status == KANTOR_CANCELLED || is_late);
    EXPECT(c, got, "cancelled", !got.getter_status && (!is_solve || !got.not_finite));
    EXPECT(c, got, "its plan", c->number == 0.5 || is_feasible(s, &p));
    EXPECT(c, got, "its message", got.status != KANTOR_CANCELLED || says(&got, "was cancelled"));
  }
  kantor_solver_destroy(s);
}

static Outcome transformed(kantor_solver *s, const Case *c, const Problem *p) {
  const kantor_measure pair[2] = {measure_of(p, 0), measure_of(p, 1)};
  calls_left = -1;
  return outcome_of(s, c->method.name, kantor_transform(s, pair, c->count));
}

static void past_its_grace_a_call_leaves_whole_results_or_none(const Case *c) {
  if (c->option && !sets(c, KANTOR_OPTION_ALGORITHM)) return;
  const Problem p = usual(c), other = sized(c, N + 1, M + 2, c->d);
  kantor_solver *s = solver_for(c);
  OK(kantor_set_progress(s, count_down, NULL));
  OK(kantor_set_real(s, KANTOR_OPTION_GRACE_TIME, 0));
  calls_left = -1;
  const Outcome unhurried = run_on(s, c, &other);
  const Outcome whole = run_on(s, c, &p), model = transformed(s, c, &p);
  for (long k = 0;; k = after(k)) {
    OK(kantor_set_int(s, KANTOR_OPTION_THREADS, 1 + k % 2));
    calls_left = k;
    Outcome got = run_on(s, c, &other);
    if (calls_left >= 0) break;
    int is_late = got.status == unhurried.status && is_near(got.value, unhurried.value, 1e-2);
    EXPECT(c, got, "abandoned", (got.status == KANTOR_CANCELLED || is_late) && !got.getter_status);
    EXPECT(c, got, "its plan", c->number == 0.5 || is_feasible(s, &other));
    double error = 0;
    if (c->method.traits & KANTOR_TRAIT_STRUCTURE && !chooses(c, "lowrank"))
      kantor_get_real(s, KANTOR_RESULT_MARGINAL_ERROR, &error);
    EXPECT(c, got, "a Gromov-Wasserstein plan", error < 2e-4);
    got = transformed(s, c, &p);
    EXPECT(c, got, "a model", is_identical(&got, &model) || is_answer(&got));
    got = run_on(s, c, &p);
    EXPECT(c, got, "the next call", is_identical(&got, &whole));
  }
  kantor_solver_destroy(s);
}

static int32_t fail_late(void *user, int64_t i, int64_t rows, int64_t j, int64_t cols,
                         double *out) {
  for (int64_t k = 0; k < rows * cols; k++)
    out[k] = ((double *)user)[(i + k / cols) * M + j + k % cols];
  return calls_left-- == 0 ? 7 : 0;
}

static void a_cost_callback_may_fail_at_each_call(const Case *c) {
  if (c->form != GIVEN_COST || sets(c, KANTOR_OPTION_WARM_START)) return;
  const Problem p = usual(c);
  const kantor_measure pair[2] = {measure_of(&p, 0), measure_of(&p, 1)};
  const kantor_matrix cost = kantor_callback(fail_late, p.cost.data, N, M, 0);
  const Outcome whole = run(c, &p);
  kantor_solver *s = solver_for(c);
  for (long k = 0;; k = after(k)) {
    calls_left = k;
    Outcome got = outcome_of(s, c->method.name, call_on(s, c, pair, &cost));
    if (calls_left >= 0) {
      EXPECT(c, got, "a callback", k > 0 && is_near(got.value, whole.value, 1e-6));
      break;
    }
    EXPECT(c, got, "a failed callback", got.status == KANTOR_ERROR_CALLBACK && says(&got, "7"));
  }
  kantor_solver_destroy(s);
}

// Large enough to go from coarse to fine.
static void a_stop_on_any_level_brackets_the_optimum(void) {
  const Case c = {.method = {.name = KANTOR_METHOD_EMD, .traits = KANTOR_TRAIT_SOLVE},
                  .option = KANTOR_OPTION_MAX_ITERATIONS,
                  .number = 1e9};
  const Problem p = sized(&c, 1400, 1000, 2);
  const Outcome whole = run(&c, &p);
  kantor_solver *s = solver_for(&c);
  OK(kantor_set_progress(s, count_down, NULL));
  OK(kantor_set_real(s, KANTOR_OPTION_GRACE_TIME, INFINITY));
  for (long k = 0; (calls_left = k, call(s, &c, &p)) != KANTOR_OK; k = after(k)) {
    double error, gap;
    OK(kantor_get_real(s, KANTOR_RESULT_MARGINAL_ERROR, &error));
    OK(kantor_get_real(s, KANTOR_RESULT_DUALITY_GAP, &gap));
    CHECK(error < 1e-12 && kantor_value(s) - gap <= whole.value + 1e-12 &&
          whole.value <= kantor_value(s) + 1e-12);
  }
  kantor_solver_destroy(s);
}

static kantor_progress told;
static double first_epsilon;
static int64_t top_level;

static int32_t note(void *user, const kantor_progress *progress) {
  if (!(first_epsilon > 0)) first_epsilon = progress->epsilon;
  if (progress->level > top_level) top_level = progress->level;
  if (strcmp(progress->phase, user) == 0) calls_left++;
  return told = *progress, 0;
}

// Returns the value, and leaves the last figures in `told`.
static double watched(const char *method, const char *phase, const char *route, double mass) {
  const Case c = {.method = {.name = method, .traits = KANTOR_TRAIT_SOLVE}};
  const Problem p = sized(&c, strcmp(method, KANTOR_METHOD_GW) ? 1400 : 60,
                          strcmp(method, KANTOR_METHOD_GW) ? 1000 : 50, 2);
  for (int side = 0; side < 2; side++) EACH(x, p.sides[side][WEIGHTS]) *x *= mass;
  kantor_solver *s = create(method);
  CHECK(*kantor_report(s) == 0);
  OK(kantor_set_progress(s, note, (void *)phase));
  first_epsilon = 0, top_level = -1, calls_left = 0;
  OK(call(s, &c, &p));
  CHECK(calls_left > 0 && strstr(kantor_report(s), phase) && strstr(kantor_report(s), route));
  const double value = kantor_value(s);
  kantor_solver_destroy(s);
  return value;
}

static void progress_has_phases_levels_and_bounds_that_close_on_the_value(void) {
  for (double mass = 1; mass < 4; mass += 2) {
    double value = watched(KANTOR_METHOD_EMD, "pricing", "multiscale", mass);
    CHECK(top_level == 1 && told.level == 0);
    CHECK(0.9 * value < told.lower_bound && told.lower_bound <= value + 1e-12);
    CHECK(value <= told.upper_bound + 1e-12 && told.upper_bound < 1.1 * value);
    value = watched(KANTOR_METHOD_SINKHORN, "annealing", "dense kernel", mass);
    CHECK(top_level > 0 && told.level == 0 && first_epsilon >= 4 * told.epsilon);
    CHECK(is_near(told.lower_bound, value, 1e-6) && isnan(told.upper_bound));
    value = watched(KANTOR_METHOD_GW, "start", "conditional gradient", mass);
    CHECK(is_near(told.upper_bound, value, 1e-2) && value <= told.upper_bound + 1e-12);
    CHECK(told.level == -1 && isnan(told.lower_bound));
  }
}

int main(void) {
  RUN(progress_has_phases_levels_and_bounds_that_close_on_the_value);
  RUN(a_stop_on_any_level_brackets_the_optimum);
  find_cases(1);
  ON_EVERY_CASE(a_cancelled_call_leaves_its_result_and_a_usable_handle);
  ON_EVERY_CASE(past_its_grace_a_call_leaves_whole_results_or_none);
  ON_EVERY_CASE(a_cost_callback_may_fail_at_each_call);
  return failures > 0;
}
