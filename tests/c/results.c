// Reading results: as matrices, as triplets, as an operator, and from a pairwise call.

#include "check.h"

static void check_forms_of_the_plan(kantor_solver *s, double tolerance) {
  const double x[] = {1, 10, 100};
  double by_columns[6], backwards[6], mass[6], image[3], rebuilt[6] = {0};
  int64_t row[6], col[6], count, rows, cols;
  OK(solve_small(s));
  OK(kantor_get_shape(s, "plan", 0, &rows, &cols));
  CHECK(rows == 2 && cols == 3);
  OK(kantor_get_matrix(s, "plan", 0, by_columns, 2, 3, 1, 2));
  OK(kantor_get_matrix(s, "plan", 0, backwards + 5, 2, 3, -3, -1));
  OK(kantor_get_triplets(s, "plan", 0, NULL, NULL, NULL, 0, &count));
  REFUSED(s, kantor_get_triplets(s, "plan", 0, row, col, mass, 3, &rows), KANTOR_ERROR_SHAPE,
          "capacity is 3");
  OK(kantor_get_triplets(s, "plan", 0, row, col, mass, count, &count));
  CHECK(rows == count);
  for (int64_t k = 0; k < count; k++) rebuilt[3 * row[k] + col[k]] += mass[k];
  for (int k = 0; k < 6; k++) {
    CLOSE(rebuilt[k], PLAN[k], tolerance);
    CHECK(by_columns[k % 3 * 2 + k / 3] == rebuilt[k] && backwards[5 - k] == rebuilt[k]);
  }
  kantor_matrix three = kantor_vector(x, 3), two = kantor_vector(x, 2);
  OK(kantor_apply(s, "plan", 0, 0, &three, image, 2, 1, 1, 1));
  CLOSE(image[1], 21.0 / 6, 100 * tolerance);
  OK(kantor_apply(s, "plan", 0, 1, &two, image, 3, 1, 1, 1));
  CLOSE(image[0], 11.0 / 6, 100 * tolerance);
  REFUSED(s, kantor_apply(s, "plan", 0, 0, &two, image, 2, 1, 1, 1), KANTOR_ERROR_SHAPE,
          "x is 2 x 1");
  REFUSED(s, kantor_get_matrix(s, "plan", 0, mass, 3, 2, 2, 1), KANTOR_ERROR_SHAPE,
          "must be 2 x 3");
  REFUSED(s, kantor_get_matrix(s, "plan", 0, mass, 2, 3, 1, 1), KANTOR_ERROR_INPUT, "out");
  REFUSED(s, kantor_get_matrix(s, "plan", 1, mass, 2, 3, 3, 1), KANTOR_ERROR_INPUT, "index is 1");
  kantor_solver_destroy(s);
}

static void every_form_of_the_plan_agrees(void) {
  kantor_solver *sinkhorn = create(KANTOR_METHOD_SINKHORN);
  OK(kantor_set_real(sinkhorn, KANTOR_OPTION_EPSILON, 0.01));
  check_forms_of_the_plan(sinkhorn, 1e-9);
  check_forms_of_the_plan(create(KANTOR_METHOD_EMD), 1e-16);
}

static void potentials_certify_the_value_and_start_a_solve(void) {
  kantor_solver *s = create(KANTOR_METHOD_EMD);
  double f[2], g[3], value;
  int64_t warm;
  REFUSED(s, kantor_get_real(s, "value", &value), KANTOR_ERROR_NO_RESULT,
          "Nothing has been solved");
  OK(solve_small(s));
  OK(kantor_get_matrix(s, KANTOR_RESULT_SOURCE_POTENTIAL, 0, f, 2, 1, 1, 1));
  OK(kantor_get_matrix(s, KANTOR_RESULT_TARGET_POTENTIAL, 0, g, 3, 1, 1, 1));
  for (int k = 0; k < 6; k++) CHECK(f[k / 3] + g[k % 3] <= COST[k] + 1e-15);
  CLOSE((f[0] + f[1]) / 2, VALUE / 2, 1e-15);
  CLOSE((g[0] + g[1] + g[2]) / 3, VALUE / 2, 1e-15);
  REFUSED(s, kantor_get_real(s, "distance", &value), KANTOR_ERROR_NO_RESULT, "given cost");
  REFUSED(s, kantor_get_real(s, "plan", &value), KANTOR_ERROR_NAME, "kantor_get_matrix");
  kantor_matrix start = kantor_vector(g, 3);
  OK(kantor_set_matrix(s, KANTOR_OPTION_INITIAL_TARGET_POTENTIAL, &start));
  OK(solve_small(s));
  OK(kantor_get_int(s, KANTOR_RESULT_WARM_STARTED, &warm));
  CHECK(warm == 1);
  CLOSE(kantor_value(s), VALUE, 1e-15);
  kantor_solver_destroy(s);
}

static void a_failed_pair_spares_the_others(void) {
  const double points[] = {0, 1, 3, 4, NAN, 2};
  kantor_measure measures[] = {cloud(points, 2, 1), cloud(points + 2, 2, 1),
                               cloud(points + 4, 2, 1)};
  kantor_solver *s = create(KANTOR_METHOD_EMD);
  double values[9], statuses[9];
  OK(kantor_set_int(s, KANTOR_OPTION_THREADS, 2));
  REFUSED(s, kantor_pairwise(s, measures, 3, NULL, 0, values), KANTOR_PAIRS_FAILED,
          "left[2] as target");
  OK(kantor_get_matrix(s, KANTOR_RESULT_STATUSES, 0, statuses, 3, 3, 3, 1));
  for (int k = 0; k < 9; k++) {
    int failed = k / 3 == 2 || k % 3 == 2;
    CHECK(statuses[k] == (failed ? KANTOR_ERROR_INPUT : KANTOR_OK));
    CHECK(failed ? isnan(values[k]) != 0 : values[k] == (k / 3 == k % 3 ? 0 : 9));
  }
  OK(kantor_pairwise(s, measures, 1, measures, 2, values));
  CHECK(values[0] == 0 && values[1] == 9);
  OK(kantor_pairwise(s, NULL, 0, NULL, 0, NULL));
  kantor_solver_destroy(s);
}

int main(void) {
  RUN(every_form_of_the_plan_agrees);
  RUN(potentials_certify_the_value_and_start_a_solve);
  RUN(a_failed_pair_spares_the_others);
  return 0;
}
