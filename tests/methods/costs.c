// Hard costs and structures, against every method that takes one.

#include "cases.h"

static int is_linear(const Case *c) {
  return c->form == GIVEN_COST && !(c->method.traits & KANTOR_TRAIT_STRUCTURE);
}

// Whether the plan has both measures' weights as its sums.
static int is_balanced(const Case *c) {
  return !c->option || !(sets(c, KANTOR_OPTION_MASS) || strstr(c->option, "penalty"));
}

static double plan[N * N];

static Outcome with_plan(const Case *c, const Problem *p) {
  kantor_solver *s = solver_for(c);
  Outcome got = run_on(s, c, p);
  int64_t n = p->sides[0][WEIGHTS].rows, m = p->sides[1][WEIGHTS].rows;
  memset(plan, 0, sizeof plan);
  kantor_get_matrix(s, KANTOR_RESULT_PLAN, 0, plan, n, m, m, 1);
  kantor_solver_destroy(s);
  return got;
}

static void a_forbidden_or_dear_pair_gets_no_mass(const Case *c) {
  if (!is_linear(c)) return;
  const double dear[] = {INFINITY, 1e300, 1e16};
  for (int k = 0; k < 3; k++) {
    Problem p = usual(c);
    p.cost.data[M + 2] = dear[k];
    kantor_solver *s = solver_for(c);
    // A default epsilon would follow the dear pair, and a plan of low rank only nearly avoids it.
    int is_entropic = kantor_set_real(s, KANTOR_OPTION_EPSILON, 0.05) == KANTOR_OK;
    Outcome got = run_on(s, c, &p);
    kantor_get_matrix(s, KANTOR_RESULT_PLAN, 0, plan, N, M, M, 1);
    if (got.status < 0) EXPECT(c, got, "inf", k == 0 && is_refusal(&got) && says(&got, "forbid"));
    else
      EXPECT(
          c, got, "a dear pair",
          !got.with_nan && (got.value < 2 || (!is_entropic && has_option(c, KANTOR_OPTION_RANK))));
    kantor_solver_destroy(s);
  }
}

static void no_feasible_plan_is_an_error(const Case *c) {
  if (!is_linear(c) || !is_balanced(c)) return;
  Problem p = usual(c);
  // Six sources may only go to one target, which is far lighter.
  for (int k = 0; k < 6 * M; k++) p.cost.data[k] = k % M ? INFINITY : p.cost.data[k];
  Outcome got = run(c, &p);
  EXPECT(c, got, "infeasible",
         got.status == KANTOR_ERROR_INFEASIBLE || (is_refusal(&got) && says(&got, "forbid")));
}

static void a_plan_without_finite_potentials_is_found_or_not_claimed(const Case *c) {
  if (!is_linear(c) || !is_balanced(c)) return;
  Problem p = sized(c, 2, 2, 0);
  for (int side = 0; side < 2; side++) EACH(x, p.sides[side][WEIGHTS]) *x = 0.5;
  EACH(x, p.cost) *x = x == p.cost.data + 2 ? INFINITY : 0;
  Outcome got = with_plan(c, &p);
  if (got.status < 0)
    EXPECT(c, got, "triangular", says(&got, "forbid") && got.status == KANTOR_ERROR_INPUT);
  else
    EXPECT(c, got, "triangular",
           !got.with_nan && plan[2] == 0 && (got.status > 0 || plan[1] < 1e-3));
}

static void a_shift_of_the_cost_leaves_the_plan(const Case *c) {
  if (c->form != GIVEN_COST || !is_balanced(c)) return;
  double before[N * M];
  Problem p = usual(c);
  Outcome plain = with_plan(c, &p);
  memcpy(before, plan, sizeof before);
  EACH(x, p.cost) *x -= 5;
  Outcome got = with_plan(c, &p);
  double moved = 0;
  for (int k = 0; k < N * M; k++) moved += fabs(plan[k] - before[k]);
  EXPECT(c, got, "a negative cost",
         is_answer(&got) && (got.status || plain.status || moved < 1e-2));
}

static void a_sparse_view_equals_the_dense_one(const Case *c) {
  if (c->form == POINTS) return;
  Problem p = usual(c);
  Outcome dense = run(c, &p);
  const Array a = is_linear(c) ? p.cost : p.sides[0][STRUCTURE];
  int64_t starts[N + 1], columns[N * N];
  double values[N * N];
  for (int64_t k = 0; k < a.rows * a.cols; k++) {
    columns[k] = a.cols - 1 - k % a.cols;
    values[k] = a.data[k - k % a.cols + columns[k]];
  }
  for (int64_t i = 0; i <= N; i++) starts[i] = i * a.cols;
  kantor_measure pair[2] = {measure_of(&p, 0), measure_of(&p, 1)};
  kantor_matrix cost = view_of(p.cost, PACKED);
  *(is_linear(c) ? &cost : &pair[0].structure) = kantor_csr(starts, columns, values, N, a.cols);
  kantor_solver *s = solver_for(c);
  Outcome got = outcome_of(s, c->method.name, call_on(s, c, pair, &cost));
  if (got.status < 0) EXPECT(c, got, "sparse", is_refusal(&got) && says(&got, "dense"));
  else EXPECT(c, got, "unsorted sparse", is_answer(&got) && is_near(got.value, dense.value, 1e-2));
  kantor_solver_destroy(s);
}

static void graphs_without_edges_or_paths(const Case *c) {
  if (c->form != STRUCTURES || !(c->method.traits & KANTOR_TRAIT_STRUCTURE) || c->option) return;
  Problem p = usual(c);
  p.sides[0][STRUCTURE].data[1] = INFINITY;
  Outcome got = run(c, &p);
  int takes_paths = !has_option(c, KANTOR_OPTION_REPRESENTATION);
  EXPECT(c, got, "inf", is_refusal(&got) && says(&got, takes_paths ? "disconnected" : "edge"));
  for (int side = 0; side < 2; side++) EACH(x, p.sides[side][STRUCTURE]) *x = 0;
  got = run(c, &p);
  EXPECT(c, got, "no edges", is_answer(&got) && got.status == 0);
  p = sized(c, 1, 1, 1);
  got = run(c, &p);
  EXPECT(c, got, "one node", is_answer(&got) && got.status == 0);
}

static void a_cycle_matches_itself(const Case *c) {
  if (c->form != STRUCTURES || !(c->method.traits & KANTOR_TRAIT_SOLVE) || c->option) return;
  Problem p = sized(c, 5, 5, 1);
  for (int side = 0; side < 2; side++) {
    const Array *fields = p.sides[side];
    EACH(x, fields[WEIGHTS]) *x = 0.2;
    EACH(x, fields[FEATURES]) *x = 1;
    for (int k = 0; k < 25; k++) fields[STRUCTURE].data[k] = abs(k / 5 - k % 5) % 3 == 1;
  }
  Outcome got = run(c, &p);
  EXPECT(c, got, "a 5-cycle", got.status == 0 && got.value >= 0 && got.value < 1e-12);
}

int main(void) {
  find_cases(1);
  ON_EVERY_CASE(a_forbidden_or_dear_pair_gets_no_mass);
  ON_EVERY_CASE(no_feasible_plan_is_an_error);
  ON_EVERY_CASE(a_plan_without_finite_potentials_is_found_or_not_claimed);
  ON_EVERY_CASE(a_shift_of_the_cost_leaves_the_plan);
  ON_EVERY_CASE(a_sparse_view_equals_the_dense_one);
  ON_EVERY_CASE(graphs_without_edges_or_paths);
  ON_EVERY_CASE(a_cycle_matches_itself);
  return failures > 0;
}
