// Sizes past the limits, and past a cap on memory, are refused. An alarm ends a call that hangs.

#include "cases.h"

#include <sys/resource.h>
#include <unistd.h>

// Views of any size that take no memory: every entry is the same one.
static Outcome run_flat(const Case *c, int64_t n, int64_t d) {
  const double entry = 0.5;
  kantor_measure measure = UNIFORM;
  kantor_matrix cost = UNIFORM.weights, square = kantor_dense(&entry, n, n, 0, 0);
  const Problem p = usual(c);
  if (p.sides[0][COORDINATES].data) measure.points = kantor_dense(&entry, n, d, 0, 0);
  if (p.sides[0][FEATURES].data) measure.features = kantor_dense(&entry, n, d, 0, 0);
  if (p.sides[0][STRUCTURE].data) measure.structure = square;
  if (p.cost.data) cost = square;
  const kantor_measure pair[2] = {measure, measure};
  kantor_solver *s = solver_for(c);
  alarm(20);
  Outcome got = outcome_of(s, c->method.name, call_on(s, c, pair, &cost));
  alarm(0);
  kantor_solver_destroy(s);
  return got;
}

static void more_than_1e9_points_are_refused(const Case *c) {
  const int64_t counts[] = {1000000001, 1LL << 32, (1LL << 32) + N, INT64_MAX};
  for (int k = 0; k < 4; k++) {
    Outcome got = run_flat(c, counts[k], c->d);
    EXPECT(c, got, "too many points", got.status == KANTOR_ERROR_RANGE);
  }
}

static void a_problem_past_the_memory_is_refused(const Case *c) {
  Outcome got = run_flat(c, 1000000000, c->d);
  EXPECT(c, got, "1e9 points",
         got.status == KANTOR_ERROR_MEMORY || got.status == KANTOR_ERROR_RANGE);
  for (int64_t d = 1000000000; c->form == POINTS && d < INT64_MAX / 8; d *= 8) {
    got = run_flat(c, N, d);
    EXPECT(c, got, "1e9 columns and more", is_refusal(&got));
  }
}

int main(void) {
  const struct rlimit cap = {1 << 30, 1 << 30};
  OK(setrlimit(RLIMIT_AS, &cap));
  find_cases(1);
  ON_EVERY_CASE(more_than_1e9_points_are_refused);
  ON_EVERY_CASE(a_problem_past_the_memory_is_refused);
  return failures > 0;
}
