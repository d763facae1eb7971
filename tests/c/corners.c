// Inputs at the edge of a double's range, or of a method's own, with their right answers.

#include "check.h"

static double out[8];

static void a_covariance_is_judged_by_its_largest_entry(void) {
  enum { D = 160 };
  static double mean[D], first[D * D], second[D * D];
  for (int k = 0; k < D * D; k++)
    first[k] = k % (D + 1) ? 0.5 : 1 + k % 7, second[k] = 4 * first[k];
  kantor_measure pair[2] = {cloud(mean, 1, D), cloud(mean, 1, D)};
  pair[0].structure = kantor_dense(first, D, D, D, 1),
  pair[1].structure = kantor_dense(second, D, D, D, 1);
  kantor_solver *s = create(KANTOR_METHOD_GAUSSIAN);
  double trace = 0;
  for (int k = 0; k < D; k++) trace += first[k * (D + 1)];
  OK(kantor_solve(s, pair, pair + 1, NULL));
  CLOSE(kantor_value(s), trace, 1e-11 * trace);
  first[1] += 1e-3;
  REFUSED(s, kantor_solve(s, pair, pair + 1, NULL), KANTOR_ERROR_INPUT, "not symmetric");
  pair[0].points = kantor_grid(1, &(int64_t){D}, NULL, NULL);
  REFUSED(s, kantor_solve(s, pair, pair + 1, NULL), KANTOR_ERROR_INPUT, "the mean");
  kantor_solver_destroy(s);
}

static void the_barycenter_of_huge_variances_is_finite(void) {
  const double zero = 0, variance = 1e308;
  kantor_measure pair[2] = {
      {.points = kantor_vector(&zero, 1), .structure = kantor_vector(&variance, 1)}};
  pair[1] = pair[0];
  kantor_solver *s = create(KANTOR_METHOD_GAUSSIAN_BARYCENTER);
  OK(kantor_fit(s, pair, 2));
  OK(kantor_get_matrix(s, KANTOR_RESULT_COVARIANCE, 0, out, 1, 1, 1, 1));
  CLOSE(out[0] / variance, 1, 1e-14);
  kantor_solver_destroy(s);
}

static void a_chance_that_underflows_is_no_partner(void) {
  const double chances[] = {1e280, 0, 0, 1e-300};
  const kantor_matrix protocol = kantor_dense(chances, 2, 2, 2, 1);
  const kantor_measure agent = cloud(COST, 3, 1), agents[] = {agent, agent, agent, agent};
  kantor_solver *s = create(KANTOR_METHOD_DECENTRALIZED);
  OK(kantor_set_matrix(s, KANTOR_OPTION_PROTOCOL, &protocol));
  REFUSED(s, kantor_fit(s, agents, 4), KANTOR_ERROR_INPUT, "nobody to talk to");
  kantor_solver_destroy(s);
}

static void the_nearest_source_is_found_at_any_power(void) {
  const double x[] = {0, 1e120}, y[] = {0, 2e120}, later = 0.9e120, identity[] = {0.5, 0, 0, 0.5};
  const kantor_measure pair[] = {cloud(x, 2, 1), cloud(y, 2, 1)}, point = cloud(&later, 1, 1);
  const kantor_matrix plan = kantor_dense(identity, 2, 2, 2, 1);
  kantor_solver *s = create(KANTOR_METHOD_BARYCENTRIC_MAP);
  OK(kantor_set_matrix(s, KANTOR_OPTION_PLAN, &plan));
  OK(kantor_set_real(s, KANTOR_OPTION_POWER, 3));
  OK(kantor_fit(s, pair, 2));
  OK(kantor_transform(s, &point, 1));
  OK(kantor_get_matrix(s, KANTOR_RESULT_MAPPED, 0, out, 1, 1, 1, 1));
  CLOSE(out[0] / 1.9e120, 1, 1e-15);
  kantor_solver_destroy(s);
}

static void what_overflows_is_refused(void) {
  const double far[] = {0, 1e200, 3e200, 3.5e200}, zero = 0, y[] = {100, 0}, b[] = {1, 1e-310};
  kantor_measure source = cloud(far, 4, 1), target = cloud(y, 2, 1);
  kantor_solver *s = create(KANTOR_METHOD_GRAPH);
  REFUSED(s, kantor_transform(s, &source, 1), KANTOR_ERROR_RANGE, "overflow");
  kantor_solver_destroy(s);

  s = create(KANTOR_METHOD_CONDITIONAL);
  source = cloud(&zero, 1, 1), target.weights = kantor_vector(b, 2);
  OK(kantor_set_real(s, KANTOR_OPTION_EPSILON, 1));
  REFUSED(s, kantor_solve(s, &source, &target, NULL), KANTOR_ERROR_RANGE, "below 1e-300");
  kantor_solver_destroy(s);

  const double left[] = {1e308, 0}, right[] = {-1e308, 5}, upwards[] = {0, 1};
  const kantor_matrix direction = kantor_dense(upwards, 1, 2, 2, 1);
  s = create(KANTOR_METHOD_SLICED);
  source = cloud(left, 1, 2), target = cloud(right, 1, 2);
  OK(kantor_set_matrix(s, KANTOR_OPTION_DIRECTIONS, &direction));
  REFUSED(s, kantor_solve(s, &source, &target, NULL), KANTOR_ERROR_RANGE, "overflow");
  kantor_solver_destroy(s);

  const double tiny[] = {0, 1e-100, 3e-100}, huge[] = {0, 1e100, 3e100};
  kantor_measure views[] = {cloud(tiny, 3, 1), cloud(COST, 6, 1)};
  s = create(KANTOR_METHOD_SLICED_CCA);
  OK(kantor_set_int(s, KANTOR_OPTION_COMPONENTS, 1));
  OK(kantor_fit(s, views, 2));
  views[0] = cloud(huge, 3, 1);
  REFUSED(s, kantor_transform(s, views, 2), KANTOR_ERROR_RANGE, "overflow");
  kantor_solver_destroy(s);
}

// On a cycle the eigenvectors are waves. Short times go by a series, and the longest does not.
static void heat_on_a_cycle_has_its_closed_form(void) {
  enum { NODES = 101 };
  static double edges[NODES * NODES], heat[NODES * NODES];
  const double times[] = {0, 1e-9, 0.3, 7, 400, 1e5}, turn = 8 * atan(1) / NODES;
  for (int i = 0; i < NODES; i++) edges[i * NODES + (i + 1) % NODES] = 2;
  const kantor_measure cycle = {.structure = kantor_dense(edges, NODES, NODES, NODES, 1)};
  kantor_solver *s = create(KANTOR_METHOD_GRAPH);
  OK(kantor_set_text(s, KANTOR_OPTION_REPRESENTATION, "heat_kernel"));
  for (int t = 0; t < 6; t++) {
    OK(kantor_set_real(s, KANTOR_OPTION_HEAT_TIME, times[t]));
    OK(kantor_transform(s, &cycle, 1));
    OK(kantor_get_matrix(s, KANTOR_RESULT_STRUCTURE, 0, heat, NODES, NODES, NODES, 1));
    for (int gap = 0; gap < NODES; gap++) {
      double wanted = 0;
      for (int k = 0; k < NODES; k++)
        wanted +=
            exp(-times[t] * 4 * pow(sin(turn * k / 2), 2)) * cos(turn * (k * gap % NODES)) / NODES;
      for (int i = 0; i < NODES; i++) CLOSE(heat[i * NODES + (i + gap) % NODES], wanted, 1e-13);
    }
  }
  kantor_solver_destroy(s);
}

static void a_fused_value_keeps_a_structure_far_smaller_than_the_cost(void) {
  const double first[] = {0, 1e-9, 1e-9, 0}, second[] = {0, 3e-9, 3e-9, 0},
               entries[] = {0, 0.3, 0.7, 0};
  const kantor_measure source = {.structure = kantor_dense(first, 2, 2, 2, 1)},
                       target = {.structure = kantor_dense(second, 2, 2, 2, 1)};
  const kantor_matrix cost = kantor_dense(entries, 2, 2, 2, 1);
  kantor_solver *s = create(KANTOR_METHOD_FGW);
  OK(kantor_solve(s, &source, &target, &cost));
  CLOSE(kantor_value(s), 1e-18, 1e-30);
  kantor_solver_destroy(s);
}

int main(void) {
  RUN(heat_on_a_cycle_has_its_closed_form);
  RUN(a_fused_value_keeps_a_structure_far_smaller_than_the_cost);
  RUN(a_covariance_is_judged_by_its_largest_entry);
  RUN(the_barycenter_of_huge_variances_is_finite);
  RUN(a_chance_that_underflows_is_no_partner);
  RUN(the_nearest_source_is_found_at_any_power);
  RUN(what_overflows_is_refused);
  return 0;
}
