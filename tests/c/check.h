// The harness of the C tests, and one small problem whose answer is known.

#ifndef _GNU_SOURCE
#define _POSIX_C_SOURCE 200809L
#endif
#include <kantor.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void check_at(int holds, const char *claim, const char *file, int line) {
  if (holds) return;
  printf("FAILED\n%s:%d: %s\n", file, line, claim);
  fflush(stdout), abort();
}

#define CHECK(claim) check_at(claim, #claim, __FILE__, __LINE__)
#define OK(call) CHECK((call) == KANTOR_OK)
#define CLOSE(got, wanted, tolerance) CHECK(fabs((got) - (wanted)) <= (tolerance))
#define RUN(test) (printf("test c::%s (%s) ... ", #test, kantor_simd_level()), test(), puts("ok"))

// `call` gives `status`, and the message of `solver` has `words` in it.
#define REFUSED(solver, call, status, words)                               \
  do {                                                                     \
    CHECK((call) == (status));                                             \
    const char *message = kantor_error_message(solver);                    \
    check_at(strstr(message, words) != NULL, message, __FILE__, __LINE__); \
  } while (0)

static const kantor_measure UNIFORM;
static const double COST[6] = {1, 5, 3, 4, 2, 8};
static const double PLAN[6] = {1.0 / 6, 0, 1.0 / 3, 1.0 / 6, 1.0 / 3, 0};
static const double VALUE = 2.5;

static inline kantor_solver *create(const char *method) {
  kantor_solver *s;
  OK(kantor_solver_create(method, &s));
  return s;
}

static inline int32_t solve_cost(kantor_solver *s, kantor_matrix cost) {
  return kantor_solve(s, &UNIFORM, &UNIFORM, &cost);
}

static inline int32_t solve_small(kantor_solver *s) {
  return solve_cost(s, kantor_dense(COST, 2, 3, 3, 1));
}

static inline kantor_measure cloud(const double *points, int64_t n, int64_t d) {
  kantor_measure measure = UNIFORM;
  measure.points = kantor_dense(points, n, d, d, 1);
  return measure;
}

// The same numbers in [0, 1) on every run.
static inline void fill_random(double *out, size_t count) {
  static uint64_t state = 1;
  for (size_t k = 0; k < count; k++) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    out[k] = ldexp((double)(state >> 11), -53);
  }
}
