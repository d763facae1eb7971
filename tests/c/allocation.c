// After kantor_reserve, no method allocates in a solve or in any of its getters.

#include "check.h"

extern long allocations;

#ifndef POINTS
#define POINTS 200
#endif

enum { N = POINTS, D = 3 };
static double points[2 * N * D], out[N * N];
static int64_t ends[2][N * N];

static void read_result(kantor_solver *s, kantor_info result) {
  int64_t rows, cols, count;
  long before = allocations;
  int32_t status = result.value_type == KANTOR_TYPE_MATRIX
                       ? kantor_get_shape(s, result.name, 0, &rows, &cols)
                       : kantor_get_real(s, result.name, out);
  if (status == KANTOR_ERROR_NO_RESULT) {
    // It needs other inputs or options, and the message that says so allocates.
    allocations = before;
    return;
  }
  OK(status);
  if (result.value_type != KANTOR_TYPE_MATRIX) return;
  OK(kantor_get_matrix(s, result.name, 0, out, rows, cols, 1, rows));
  if (strcmp(result.name, KANTOR_RESULT_PLAN) == 0) {
    kantor_matrix x = kantor_dense(points, rows, 2, 2, 1);
    OK(kantor_get_triplets(s, result.name, 0, ends[0], ends[1], out, N * N, &count));
    OK(kantor_apply(s, result.name, 0, 1, &x, out, cols, 2, 2, 1));
  }
}

static void check_method(const char *method) {
  kantor_info results[32];
  int32_t count = kantor_result_count(method);
  CHECK(count > 1 && count <= 32);
  for (int32_t k = 0; k < count; k++) {
    results[k].size = sizeof *results;
    OK(kantor_result_info(method, k, &results[k]));
  }
  kantor_solver *s = create(method);
  kantor_measure largest = UNIFORM;
  int64_t d = strcmp(method, KANTOR_METHOD_WASSERSTEIN_1D) == 0 ? 1 : D;
  int is_fused = strstr(method, "fgw") != NULL;
  largest.points = kantor_shape(N, d);
  if (is_fused) largest.features = largest.points;
  OK(kantor_set_int(s, KANTOR_OPTION_THREADS, 1));
  long before = allocations;
  OK(kantor_reserve(s, &largest, &largest, NULL));
  CHECK(allocations > before);
  before = allocations;
  for (int64_t n = N; n > 0; n -= 66) {
    kantor_measure source = cloud(points, n, d), target = cloud(points + N * D, N + 2 - n, d);
    if (is_fused) source.features = source.points, target.features = target.points;
    OK(kantor_solve(s, &source, &target, NULL));
    CHECK(strstr(kantor_report(s), "1 thread") != NULL);
    for (int32_t k = 0; k < count; k++) {
      if (strcmp(results[k].name, KANTOR_RESULT_STATUSES) != 0) read_result(s, results[k]);
    }
  }
  check_at(allocations == before, method, __FILE__, __LINE__);
  kantor_solver_destroy(s);
}

static void no_method_allocates_after_reserve(void) {
  kantor_info method = {.size = sizeof method};
  for (int32_t k = 0; k < kantor_method_count(); k++) {
    OK(kantor_method_info(k, &method));
    if (method.traits & KANTOR_TRAIT_SOLVE) check_method(method.name);
  }
}

int main(void) {
  fill_random(points, 2 * N * D);
  RUN(no_method_allocates_after_reserve);
  return 0;
}
