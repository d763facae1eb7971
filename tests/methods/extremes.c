// Degenerate problems, and options at the ends of their ranges.

#include "cases.h"

#include <sys/resource.h>
#include <unistd.h>

static void answered(const Case *c, const Problem *p, const char *what) {
  Outcome got = run(c, p);
  EXPECT(c, got, what, is_answer(&got));
}

static void answered_or_refused(const Case *c, const Problem *p, const char *what) {
  Outcome got = run(c, p);
  EXPECT(c, got, what, is_answer(&got) || is_refusal(&got));
}

static void zero_and_tiny_weights_leave_no_trace(const Case *c) {
  Problem p = usual(c);
  for (int side = 0; side < 2; side++) {
    double *weights = p.sides[side][WEIGHTS].data;
    weights[1] += weights[0] + weights[4], weights[0] = weights[4] = 0;
  }
  kantor_solver *s = solver_for(c);
  Outcome got = run_on(s, c, &p);
  EXPECT(c, got, "zero weights", is_answer(&got));
  if (kantor_get_matrix(s, KANTOR_RESULT_PLAN, 0, entries, N, M, M, 1) == KANTOR_OK) {
    for (int j = 0; j < M; j++)
      EXPECT(c, got, "an empty row", entries[j] == 0 && entries[4 * M + j] == 0);
  }
  kantor_solver_destroy(s);
  for (int side = 0; side < 2; side++) {
    p.sides[side][WEIGHTS].data[0] = 1e-300;
    p.sides[side][WEIGHTS].data[4] = 1e-100;
  }
  answered(c, &p, "weights from 1e-300");
}

static void flat_and_repeated_inputs_end(const Case *c) {
  const char *const names[] = {"all zero", "all one", "two values", "a constant column"};
  for (int kind = 0; kind < 4; kind++) {
    Problem p = usual(c);
    for (int at = 0; at < 2 * FIELDS + 1; at++) {
      Array a = at == 2 * FIELDS ? p.cost : p.sides[at / FIELDS][at % FIELDS];
      if (at != 2 * FIELDS && at % FIELDS == WEIGHTS) continue;
      EACH(x, a) *x = kind < 2 ? kind : kind == 2 ? round(*x) : (x - a.data) % a.cols ? *x : 0.5;
    }
    answered_or_refused(c, &p, names[kind]);
  }
  Problem p = sized(c, N, N, c->d);
  memcpy(p.sides[1], p.sides[0], sizeof p.sides[0]);
  answered(c, &p, "a measure against itself");
}

static void odd_sizes_are_solved(const Case *c) {
  const int64_t sizes[][3] = {{1, 1, 1}, {1, 7, 2}, {7, 1, 2}, {2, 2, 2}, {3, 5, 100}, {5, 67, 3}};
  for (int k = 0; k < 6; k++) {
    Problem p = sized(c, sizes[k][0], sizes[k][1], c->d == 1 ? 1 : sizes[k][2]);
    answered_or_refused(c, &p, "an odd size");
  }
}

static void huge_and_tiny_numbers_give_no_nan(const Case *c) {
  const int exponents[] = {-1060, -1000, -520, -300, 300, 500, 520, 990, 1023};
  for (int k = 0; k < 9; k++) {
    for (int of_weights = 0; of_weights < 2; of_weights++) {
      Problem p = usual(c);
      for (int at = 0; at < 2 * FIELDS + 1; at++) {
        Array a = at == 2 * FIELDS ? p.cost : p.sides[at / FIELDS][at % FIELDS];
        if (of_weights == (at != 2 * FIELDS && at % FIELDS == WEIGHTS))
          EACH(x, a) *x = ldexp(*x, exponents[k]);
      }
      char what[40];
      sprintf(what, "%s times 2^%d", of_weights ? "weights" : "lengths", exponents[k]);
      Outcome got = run(c, &p);
      EXPECT(c, got, what, is_refusal(&got) || (got.status >= 0 && !got.with_nan));
    }
  }
}

static void a_high_power_keeps_its_distance_or_is_refused(const Case *c) {
  const double x[] = {1, 2, 3, 54}, y[] = {1, 2, 3, 4}, powers[] = {540, INFINITY};
  const kantor_measure pair[] = {cloud(x, 4, 1), cloud(y, 4, 1)};
  // A circle does not keep distances, and a structure has a power of its own.
  if (c->option || c->form != POINTS || has_option(c, KANTOR_OPTION_RADIUS) ||
      c->method.traits != KANTOR_TRAIT_SOLVE)
    return;
  kantor_solver *s = solver_for(c);
  for (int k = 0; k < 2 && kantor_set_real(s, KANTOR_OPTION_POWER, powers[k]) == KANTOR_OK; k++) {
    Outcome got = outcome_of(s, c->method.name, call_on(s, c, pair, NULL));
    double distance = NAN;
    kantor_get_real(s, KANTOR_RESULT_DISTANCE, &distance);
    EXPECT(c, got, "a high power",
           got.status == KANTOR_ERROR_RANGE ||
               is_near(distance, 50 * pow(0.25, 1 / powers[k]), 1e-13));
  }
  kantor_solver_destroy(s);
}

static void options_work_at_the_ends_of_their_ranges(const Case *c) {
  if (c->option && !c->choice) return;
  kantor_info option = {.size = sizeof option};
  Problem p = usual(c);
  for (int32_t k = 0; k < 2 * kantor_option_count(c->method.name); k++) {
    OK(kantor_option_info(c->method.name, k / 2, &option));
    double end = k % 2 ? option.highest : option.lowest;
    if (isnan(end) || (sets(c, KANTOR_OPTION_METRIC) && strcmp(option.name, KANTOR_OPTION_POWER)))
      continue;
    kantor_solver *s = solver_for(c);
    OK(kantor_set_real(s, KANTOR_OPTION_TIME_LIMIT, 0.01));
    int is_whole = option.value_type == KANTOR_TYPE_INT && isinf(end);
    int32_t status =
        is_whole ? kantor_set_int(s, option.name, INT64_MAX) : kantor_set_real(s, option.name, end);
    char what[80];
    sprintf(what, "%s = %g", option.name, end);
    alarm(60);
    Outcome got = outcome_of(s, c->method.name, status < 0 ? status : call(s, c, &p));
    EXPECT(
        c, got, what,
        is_refusal(&got) || (got.status >= 0 && !got.with_nan) || got.status == KANTOR_TIME_LIMIT);
    alarm(0);
    kantor_solver_destroy(s);
  }
}

int main(void) {
  const struct rlimit cap = {1 << 30, 1 << 30};
  OK(setrlimit(RLIMIT_AS, &cap));
  find_cases(1);
  ON_EVERY_CASE(zero_and_tiny_weights_leave_no_trace);
  ON_EVERY_CASE(flat_and_repeated_inputs_end);
  ON_EVERY_CASE(odd_sizes_are_solved);
  ON_EVERY_CASE(huge_and_tiny_numbers_give_no_nan);
  ON_EVERY_CASE(a_high_power_keeps_its_distance_or_is_refused);
  ON_EVERY_CASE(options_work_at_the_ends_of_their_ranges);
  return failures > 0;
}
