// Runs every method on one small problem, and prints what each binding must reproduce: a line of
// name, verb, the columns of the points, the number of measures, a number of blocks, and the value.
// If there are blocks, each measure is only a structure: that corner of its points. The value of a
// transform is the sum of the last measure's "structure".

#include "c/check.h"

enum { N = 12, M = 9 };

static double value_of(kantor_solver *s, const char *verb, const kantor_measure *pair, int count) {
  if (strcmp(verb, "transform") != 0) {
    OK(strcmp(verb, "fit") == 0 ? kantor_fit(s, pair, count)
                                : kantor_solve(s, pair, pair + 1, NULL));
    return kantor_value(s);
  }
  int64_t size;
  OK(kantor_transform(s, pair, count));
  OK(kantor_get_shape(s, KANTOR_RESULT_STRUCTURE, 1, &size, &size));
  double entries[size * size], total = 0;
  OK(kantor_get_matrix(s, KANTOR_RESULT_STRUCTURE, 1, entries, size, size, size, 1));
  for (int64_t k = 0; k < size * size; k++) total += entries[k];
  return total;
}

int main(void) {
  double x[N][2], y[M][2];
  for (int k = 1; k <= 2; k++) {
    for (int i = 1; i <= N; i++) x[i - 1][k - 1] = (7 * i + 3 * k * i + k) % 17 / 16.0;
    for (int i = 1; i <= M; i++) y[i - 1][k - 1] = (5 * i + k * i + 2 * k) % 11 / 8.0;
  }
  for (int32_t k = 0; k < kantor_method_count(); k++) {
    kantor_info method = {.size = sizeof method};
    OK(kantor_method_info(k, &method));
    const char *verb = method.traits & KANTOR_TRAIT_SOLVE ? "solve"
                       : method.traits & KANTOR_TRAIT_FIT ? "fit"
                                                          : "transform";
    int d = strstr(method.name, "1d") ? 1 : 2, blocks = strstr(method.name, "_sample") ? 2 : 0;
    int count = strstr("partition compression", method.name) ? 1 : 2;
    kantor_measure pair[2] = {{.points = kantor_dense(*x, N, d, 2, 1)},
                              {.points = kantor_dense(*y, M, d, 2, 1)}};
    for (int side = 0; side < 2; side++) pair[side].features = pair[side].points;
    for (int side = 0; side < 2 && blocks; side++)
      pair[side] = (kantor_measure){.structure = kantor_dense(side ? *y : *x, 2, 2, 2, 1)};
    kantor_solver *s = create(method.name);
    double value = value_of(s, verb, pair, count);
    printf("%s %s %d %d %d %.17g\n", method.name, verb, d, count, blocks, value);
    kantor_solver_destroy(s);
  }
}
