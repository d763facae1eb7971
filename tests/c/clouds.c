// The methods on points, by their names and through their options.

#include "check.h"

static const double X[] = {0, 0, 1, 0, 0, 2}, Y[] = {3, 4, 4, 4, 3, 6};

static kantor_solver *translated(kantor_solver *s) {
  kantor_measure source = cloud(X, 3, 2), target = cloud(Y, 3, 2);
  OK(kantor_solve(s, &source, &target, NULL));
  return s;
}

static void a_translation_has_its_value_and_gradient(void) {
  const char *methods[] = {KANTOR_METHOD_EMD, KANTOR_METHOD_MAX_SLICED, KANTOR_METHOD_HCP,
                           KANTOR_METHOD_GAUSSIAN};
  for (int k = 0; k < 4; k++) {
    kantor_solver *s = translated(create(methods[k]));
    double by_columns[6];
    CLOSE(kantor_value(s), 25, 1e-9);
    OK(kantor_get_matrix(s, KANTOR_RESULT_TARGET_GRADIENT, 0, by_columns, 3, 2, 1, 3));
    for (int at = 0; at < 6; at++) CLOSE(by_columns[at], at < 3 ? 2 : 8.0 / 3, 1e-4);
    REFUSED(s, kantor_get_matrix(s, KANTOR_RESULT_TARGET_GRADIENT, 0, by_columns, 2, 3, 3, 1),
            KANTOR_ERROR_SHAPE, "3 x 2");
    kantor_solver_destroy(s);
  }
}

static void directions_are_copied_checked_and_reset(void) {
  kantor_solver *s = create(KANTOR_METHOD_SLICED);
  double axes[] = {2, 0, 0, -1}, values[2];
  int64_t count;
  kantor_matrix directions = kantor_dense(axes, 2, 2, 2, 1);
  OK(kantor_set_matrix(s, KANTOR_OPTION_DIRECTIONS, &directions));
  axes[3] = 0;
  REFUSED(s, kantor_set_matrix(s, KANTOR_OPTION_DIRECTIONS, &directions), KANTOR_ERROR_INPUT,
          "zero vector");
  OK(kantor_get_matrix(translated(s), KANTOR_RESULT_DIRECTION_VALUES, 0, values, 2, 1, 1, 1));
  CLOSE(values[0], 9, 1e-14), CLOSE(values[1], 16, 1e-14);
  OK(kantor_reset_option(s, KANTOR_OPTION_DIRECTIONS));
  OK(kantor_get_int(translated(s), KANTOR_RESULT_ITERATIONS, &count));
  CHECK(count == 100);
  kantor_solver_destroy(s);
}

static void a_polynomial_of_degree_one_is_linear(void) {
  const char *names[][2] = {{KANTOR_METHOD_SLICED, KANTOR_METHOD_GENERALIZED_SLICED},
                            {KANTOR_METHOD_MAX_SLICED, KANTOR_METHOD_MAX_GENERALIZED_SLICED}};
  for (int k = 0; k < 2; k++) {
    kantor_solver *linear = translated(create(names[k][0])), *s = create(names[k][1]);
    CHECK(fabs(kantor_value(translated(s)) - kantor_value(linear)) > 0.1);
    OK(kantor_set_text(s, KANTOR_OPTION_FAMILY, "polynomial"));
    OK(kantor_set_int(s, KANTOR_OPTION_DEGREE, 1));
    REFUSED(s, kantor_set_int(s, KANTOR_OPTION_DEGREE, 2), KANTOR_ERROR_OPTION, "odd");
    CLOSE(kantor_value(translated(s)), kantor_value(linear), 1e-9);
    kantor_solver_destroy(linear), kantor_solver_destroy(s);
  }
}

static void a_covariance_is_a_structure(void) {
  const double mean[] = {1, 2}, unit[] = {1, 0, 0, 1}, wide[] = {4, 0, 0, 9};
  kantor_measure source = {.points = kantor_vector(mean, 2),
                           .structure = kantor_dense(unit, 2, 2, 2, 1)};
  kantor_measure target = {.points = source.points, .structure = kantor_dense(wide, 2, 2, 2, 1)};
  kantor_solver *s = create(KANTOR_METHOD_GAUSSIAN);
  double map[4], offset[2];
  OK(kantor_solve(s, &source, &target, NULL));
  OK(kantor_get_matrix(s, KANTOR_RESULT_MAP, 0, map, 2, 2, 2, 1));
  OK(kantor_get_matrix(s, KANTOR_RESULT_MAP_OFFSET, 0, offset, 2, 1, 1, 1));
  CLOSE(kantor_value(s), 5, 1e-14), CLOSE(map[3], 3, 1e-14), CLOSE(offset[1], -4, 1e-14);
  kantor_solver_destroy(s);
}

int main(void) {
  RUN(a_translation_has_its_value_and_gradient);
  RUN(directions_are_copied_checked_and_reset);
  RUN(a_polynomial_of_degree_one_is_linear);
  RUN(a_covariance_is_a_structure);
  return 0;
}
