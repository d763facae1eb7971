// Every kind of view gives the same answer, and a malformed one is refused by name.

#include "check.h"

static kantor_solver *emd;

static void solves(kantor_matrix cost) {
  double plan[6];
  OK(solve_cost(emd, cost));
  CLOSE(kantor_value(emd), VALUE, 1e-15);
  OK(kantor_get_matrix(emd, KANTOR_RESULT_PLAN, 0, plan, 2, 3, 3, 1));
  for (int k = 0; k < 6; k++) CLOSE(plan[k], PLAN[k], 1e-16);
}

static void dense_layouts(void) {
  const double by_columns[] = {1, 4, 5, 2, 3, 8}, reversed[] = {8, 2, 4, 3, 5, 1};
  const double spaced[] = {1, NAN, 5, NAN, 3, NAN, NAN, 4, NAN, 2, NAN, 8};
  const float single[] = {1, 4, 5, 2, 3, 8};
  solves(kantor_dense(COST, 2, 3, 3, 1));
  solves(kantor_dense(by_columns, 2, 3, 1, 2));
  solves(kantor_dense(reversed + 5, 2, 3, -3, -1));
  solves(kantor_dense(spaced, 2, 3, 7, 2));
  solves(kantor_dense_f32(single, 2, 3, 1, 2));
  OK(solve_cost(emd, kantor_dense(COST, 4, 3, 0, 1)));
  CLOSE(kantor_value(emd), 3, 1e-15);
}

static void sparse_layouts(void) {
  const int64_t start[] = {0, 3, 5}, unsorted[] = {2, 0, 1, 1, 0};
  const double values[] = {3, 1, 5, 2, 4};
  solves(kantor_csr(start, unsorted, values, 2, 3));
  const int32_t column_start[] = {1, 3, 4, 6}, rows[] = {1, 2, 2, 2, 1};
  const float single[] = {1, 4, 2, 8, 3};
  uint32_t flags = KANTOR_SPARSE_CSC | KANTOR_SPARSE_ONE_BASED | KANTOR_SPARSE_INDEX32;
  solves(kantor_sparse(column_start, rows, single, 2, 3, flags | KANTOR_SPARSE_F32));
}

static int32_t look_up(void *user, int64_t i, int64_t rows, int64_t j, int64_t cols, double *out) {
  for (int64_t k = 0; k < rows * cols; k++) out[k] = COST[(i + k / cols) * 3 + j + k % cols];
  return *(int32_t *)user;
}

static void callbacks(void) {
  int32_t outcome = 0;
  solves(kantor_callback(look_up, &outcome, 2, 3, 0));
  solves(kantor_callback(look_up, &outcome, 2, 3, KANTOR_THREAD_SAFE));
  outcome = 7;
  REFUSED(emd, solve_cost(emd, kantor_callback(look_up, &outcome, 2, 3, 0)), KANTOR_ERROR_CALLBACK,
          "returned 7");
  REFUSED(emd, solve_cost(emd, kantor_callback(NULL, NULL, 2, 3, 0)), KANTOR_ERROR_INPUT,
          "callback of cost is NULL");
}

static void grids(void) {
  const int64_t counts[] = {2, 3}, negative[] = {2, -3}, huge[] = {INT64_MAX, INT64_MAX};
  const double origin[] = {1, 2}, spacing[] = {0.5, 2};
  kantor_measure source = UNIFORM, target = UNIFORM;
  source.points = kantor_grid(2, counts, NULL, spacing);
  target.points = kantor_grid(2, counts, origin, spacing);
  OK(kantor_solve(emd, &source, &target, NULL));
  CLOSE(kantor_value(emd), 5, 1e-14);
  target.points = kantor_grid(2, negative, NULL, NULL);
  REFUSED(emd, kantor_solve(emd, &source, &target, NULL), KANTOR_ERROR_INPUT,
          "counts[1] of target.points is -3");
  target.points = kantor_grid(2, huge, NULL, NULL);
  REFUSED(emd, kantor_solve(emd, &source, &target, NULL), KANTOR_ERROR_RANGE, "the limit is");
}

static void malformed_sparse_views(void) {
  const int64_t start[] = {0, 2, 4}, falling[] = {0, 5, 4}, fine[] = {0, 1, 1, 2};
  const int64_t repeated[] = {0, 1, 2, 2}, outside[] = {0, 1, 1, 3}, negative[] = {0, -1, 1, 2};
  const int64_t starved[] = {0, 1, 0, 1};
  REFUSED(emd, solve_cost(emd, kantor_csr(falling, fine, COST, 2, 3)), KANTOR_ERROR_INPUT, "5");
  REFUSED(emd, solve_cost(emd, kantor_csr(start, repeated, COST, 2, 3)), KANTOR_ERROR_INPUT,
          "[1, 2]");
  REFUSED(emd, solve_cost(emd, kantor_csr(start, outside, COST, 2, 3)), KANTOR_ERROR_INPUT,
          "[3] is 3");
  REFUSED(emd, solve_cost(emd, kantor_csr(start, negative, COST, 2, 3)), KANTOR_ERROR_INPUT,
          "[1] is -1");
  REFUSED(emd, solve_cost(emd, kantor_csr(start, starved, COST, 2, 3)), KANTOR_ERROR_INFEASIBLE,
          "infeasible");
  REFUSED(emd, solve_cost(emd, kantor_csr(NULL, fine, COST, 2, 3)), KANTOR_ERROR_INPUT,
          "start array of cost is NULL");
  REFUSED(emd, solve_cost(emd, kantor_csr(start, NULL, COST, 2, 3)), KANTOR_ERROR_INPUT,
          "index array of cost is NULL");
  REFUSED(emd, solve_cost(emd, kantor_csr(start, fine, NULL, 2, 3)), KANTOR_ERROR_INPUT,
          "value array of cost is NULL");
  REFUSED(emd, solve_cost(emd, kantor_sparse(start, fine, COST, 2, 3, 64)), KANTOR_ERROR_INPUT,
          "flags 64");
}

static void malformed_dense_views(void) {
  kantor_matrix garbage, cost = kantor_dense(COST, 2, 3, 3, 1);
  kantor_measure measure = UNIFORM;
  memset(&garbage, 0x5a, sizeof garbage);
  REFUSED(emd, solve_cost(emd, garbage), KANTOR_ERROR_INPUT, "cost is no view");
  REFUSED(emd, solve_cost(emd, kantor_dense(NULL, 2, 3, 3, 1)), KANTOR_ERROR_INPUT, "NULL");
  REFUSED(emd, solve_cost(emd, kantor_dense(COST, -2, 3, 3, 1)), KANTOR_ERROR_INPUT,
          "rows of cost is -2");
  REFUSED(emd, solve_cost(emd, kantor_dense(COST, 2, 3, INT64_MAX, 1)), KANTOR_ERROR_RANGE, "cost");
  REFUSED(emd, solve_cost(emd, kantor_dense(COST, 2, 3, 3, INT64_MIN)), KANTOR_ERROR_RANGE, "cost");
  REFUSED(emd, solve_cost(emd, kantor_dense(COST, INT64_MAX, 3, 0, 1)), KANTOR_ERROR_RANGE,
          "the limit is");
  REFUSED(emd, solve_cost(emd, kantor_shape(2, 3)), KANTOR_ERROR_INPUT, "shape without data");
  measure.weights = kantor_vector(COST, 3);
  REFUSED(emd, kantor_solve(emd, &measure, &UNIFORM, &cost), KANTOR_ERROR_SHAPE,
          "source.weights has 3 entries");
  measure.reserved[0] = cost;
  REFUSED(emd, kantor_solve(emd, &UNIFORM, &measure, &cost), KANTOR_ERROR_INPUT, "target.reserved");
  CHECK(isnan(kantor_value(emd)));
  solves(cost);
  CHECK(*kantor_error_message(emd) == '\0');
}

static void too_large_for_memory(void) {
  kantor_solver *s = create(KANTOR_METHOD_SINKHORN);
  kantor_matrix huge = kantor_dense(COST, 100000000, 100000000, 0, 0);
  int64_t bytes;
  OK(kantor_workspace_bytes(s, &UNIFORM, &UNIFORM, &huge, &bytes));
  CLOSE((double)bytes, 8e16, 1e12);
  REFUSED(s, solve_cost(s, huge), KANTOR_ERROR_MEMORY, "80000000000000000 bytes");
  OK(solve_small(s));
  kantor_solver_destroy(s);
}

int main(void) {
  emd = create(KANTOR_METHOD_EMD);
  RUN(dense_layouts);
  RUN(sparse_layouts);
  RUN(callbacks);
  RUN(grids);
  RUN(malformed_sparse_views);
  RUN(malformed_dense_views);
  RUN(too_large_for_memory);
  kantor_solver_destroy(emd);
  return 0;
}
