// Models of graphs: their lists of results, and their bytes.

#include "check.h"

static double entries[3][25];
static kantor_measure graphs[3];

static kantor_solver *fitted(void) {
  kantor_solver *s = create(KANTOR_METHOD_GDL);
  OK(kantor_set_int(s, KANTOR_OPTION_ATOMS, 2));
  OK(kantor_set_int(s, KANTOR_OPTION_CLUSTERS, 3));
  OK(kantor_fit(s, graphs, 3));
  return s;
}

static void lists_follow_the_atoms_and_the_graphs(void) {
  kantor_solver *s = fitted();
  int64_t rows, cols;
  double labels[3];
  OK(kantor_get_shape(s, KANTOR_RESULT_PLANS, 2, &rows, &cols));
  CHECK(rows == 5 && cols == 4);
  REFUSED(s, kantor_get_shape(s, KANTOR_RESULT_ATOMS, 2, &rows, &cols), KANTOR_ERROR_NO_RESULT,
          "has 2 items");
  REFUSED(s, kantor_get_shape(s, KANTOR_RESULT_ATOM_FEATURES, 0, &rows, &cols),
          KANTOR_ERROR_NO_RESULT, "if they are fused");
  OK(kantor_set_index_base(s, 1));
  OK(kantor_get_matrix(s, KANTOR_RESULT_LABELS, 1, labels, 3, 1, 1, 1));
  CLOSE(labels[0] * labels[1] * labels[2], 6, 0);
  kantor_solver_destroy(s);
}

static void a_model_outlasts_errors_and_moves_as_bytes(void) {
  kantor_solver *s = fitted(), *other = create(KANTOR_METHOD_GDL);
  char bytes[4096], again[4096];
  int64_t size = 0, rows, cols;
  REFUSED(other, kantor_transform(other, graphs, 3), KANTOR_ERROR_MODEL, "no model yet");
  REFUSED(s, kantor_save(s, bytes, 8, &size), KANTOR_ERROR_SHAPE, "capacity is 8");
  OK(kantor_save(s, bytes, size, &size));
  REFUSED(s, kantor_load(s, bytes, size - 1), KANTOR_ERROR_MODEL, "truncated");
  REFUSED(s, kantor_load(s, NULL, size), KANTOR_ERROR_INPUT, "NULL");
  REFUSED(s, kantor_fit(s, graphs, 0), KANTOR_ERROR_INPUT, "empty");
  CHECK(isnan(kantor_value(s)));
  OK(kantor_get_shape(s, KANTOR_RESULT_ATOMS, 1, &rows, &cols));
  OK(kantor_load(other, bytes, size));
  OK(kantor_update(s, graphs, 3));
  OK(kantor_update(other, graphs, 3));
  OK(kantor_save(s, bytes, sizeof bytes, &size));
  OK(kantor_save(other, again, sizeof again, &size));
  CHECK(memcmp(bytes, again, (size_t)size) == 0);
  kantor_solver_destroy(s);
  kantor_solver_destroy(other);
}

int main(void) {
  for (int k = 0; k < 3; k++) {
    fill_random(entries[k], 25);
    graphs[k].structure = kantor_dense(entries[k], 3 + k, 3 + k, 5, 1);
  }
  RUN(lists_follow_the_atoms_and_the_graphs);
  RUN(a_model_outlasts_errors_and_moves_as_bytes);
  return 0;
}
