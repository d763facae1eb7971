#include <kantor.h>
#include <stdio.h>

int main(void) {
  const double x[] = {0, 0, 1, 0, 0, 1}, y[] = {1, 1.5, 2, 0.5, 1, 0.5};
  kantor_measure source = {.points = kantor_dense(x, 3, 2, 2, 1)};
  kantor_measure target = {.points = kantor_dense(y, 3, 2, 2, 1)};
  kantor_solver *s;
  if (kantor_solver_create(KANTOR_METHOD_EMD, &s) != KANTOR_OK) return 1;
  double plan[9];
  int32_t status = kantor_solve(s, &source, &target, NULL);  // squared Euclidean cost
  if (status == KANTOR_OK) status = kantor_get_matrix(s, KANTOR_RESULT_PLAN, 0, plan, 3, 3, 3, 1);
  if (status == KANTOR_OK) printf("value %g, T[0][2] = %g\n", kantor_value(s), plan[2]);
  else fprintf(stderr, "%s: %s\n", kantor_status_name(status), kantor_error_message(s));
  kantor_solver_destroy(s);
  return status != KANTOR_OK;
}
