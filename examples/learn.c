// Learns from graphs whose nodes are in no order: atoms, a barycenter, communities and a graphon.

#include "common.h"

static const char USAGE[] = "usage: learn [--output FILE.svg]\n";

enum { GRAPHS = 30, NODES = 120, STEPS = 60 };

static double adjacency[GRAPHS][NODES * NODES], shown[NODES * NODES];
static kantor_measure graphs[GRAPHS];

static void read_square(kantor_solver *s, const char *result, int64_t index, double *out,
                        int64_t *size) {
  require(s, kantor_get_shape(s, result, index, size, size));
  require(s, kantor_get_matrix(s, result, index, out, *size, *size, *size, 1));
}

// Draws graph k from a graphon of `size` steps.
static void sample(int k, const double *graphon, int64_t size) {
  kantor_solver *s = new_solver(KANTOR_METHOD_GRAPHON_SAMPLE);
  kantor_measure steps = {.structure = kantor_dense(graphon, size, size, size, 1)};
  require(s, kantor_set_int(s, KANTOR_OPTION_NODES, NODES));
  require(s, kantor_set_int(s, KANTOR_OPTION_SEED, k));
  require(s, kantor_transform(s, &steps, 1));
  read_square(s, KANTOR_RESULT_STRUCTURE, 0, adjacency[k], &size);
  graphs[k].structure = kantor_dense(adjacency[k], NODES, NODES, NODES, 1);
  kantor_solver_destroy(s);
}

static void sample_blocks(int k, int blocks) {
  double chances[9];
  for (int at = 0; at < blocks * blocks; at++) chances[at] = at % (blocks + 1) ? 0.1 : 0.8;
  sample(k, chances, blocks);
}

static void panel(picture *p, int row, int column, const char *title, const double *entries,
                  int64_t size) {
  const double corner[2] = {1.1 * column, -1.2 * row};
  draw_matrix(p, corner, entries, size);
  draw_title(p, corner, title);
}

// The order of an atom's nodes means nothing, so each is followed by the likest of the rest.
static void atom_panel(picture *p, int row, int column, const char *title, kantor_solver *s,
                       const char *result, int64_t index) {
  static double atom[NODES * NODES];
  int64_t size, order[NODES];
  read_square(s, result, index, atom, &size);
  for (int64_t j = 0; j < size; j++) order[j] = j;
  for (int64_t j = 1; j < size; j++) {
    const double *last = atom + order[j - 1] * size;
    for (int64_t l = j + 1; l < size; l++) {
      int64_t own = order[j], other = order[l];
      if (squared_gap(last, atom + other * size, size) < squared_gap(last, atom + own * size, size))
        order[j] = other, order[l] = own;
    }
  }
  for (int64_t at = 0; at < size * size; at++)
    shown[at] = atom[order[at / size] * size + order[at % size]];
  panel(p, row, column, title, shown, size);
}

static void dictionary(picture *p) {
  kantor_solver *s = new_solver(KANTOR_METHOD_GDL);
  for (int k = 0; k < GRAPHS; k++) sample_blocks(k, 1 + k % 3);
  require(s, kantor_set_int(s, KANTOR_OPTION_ATOMS, 3));
  require(s, kantor_set_int(s, KANTOR_OPTION_SUPPORT_SIZE, 6));
  require(s, kantor_set_real(s, KANTOR_OPTION_SPARSITY, 0.01));
  require(s, kantor_set_int(s, KANTOR_OPTION_EPOCHS, 20));
  require(s, kantor_fit(s, graphs, GRAPHS));
  printf("dictionary: value %.2f\n", kantor_value(s));
  panel(p, 0, 0, "graphs of 1 to 3 blocks", adjacency[2], NODES);
  for (int k = 0; k < 3; k++) atom_panel(p, 0, 1 + k, "an atom of gdl", s, KANTOR_RESULT_ATOMS, k);
  kantor_solver_destroy(s);
}

static void barycenter(picture *p) {
  kantor_solver *s = new_solver(KANTOR_METHOD_GW_BARYCENTER);
  for (int k = 0; k < GRAPHS; k++) sample_blocks(k, 3);
  require(s, kantor_set_int(s, KANTOR_OPTION_SUPPORT_SIZE, 9));
  require(s, kantor_fit(s, graphs, GRAPHS));
  printf("barycenter: value %.2f\n", kantor_value(s));
  panel(p, 1, 0, "graphs of 3 blocks", adjacency[0], NODES);
  atom_panel(p, 1, 1, "their barycenter", s, KANTOR_RESULT_STRUCTURE, 0);
  kantor_solver_destroy(s);
}

static void partition(picture *p) {
  kantor_solver *s = new_solver(KANTOR_METHOD_PARTITION);
  double labels[NODES];
  int64_t used, one, order[NODES], placed = 0;
  require(s, kantor_set_int(s, KANTOR_OPTION_CLUSTERS, 6));
  require(s, kantor_fit(s, graphs + 1, 1));
  require(s, kantor_get_matrix(s, KANTOR_RESULT_LABELS, 0, labels, NODES, 1, 1, 1));
  require(s, kantor_get_shape(s, KANTOR_RESULT_TARGET_WEIGHTS, 0, &used, &one));
  printf("partition: %d clusters of at most 6\n", (int)used);
  for (int64_t label = 0; label < used; label++)
    for (int64_t i = 0; i < NODES; i++)
      if ((int64_t)labels[i] == label) order[placed++] = i;
  for (int at = 0; at < NODES * NODES; at++)
    shown[at] = adjacency[1][order[at / NODES] * NODES + order[at % NODES]];
  panel(p, 1, 2, "one of them", adjacency[1], NODES);
  panel(p, 1, 3, "sorted by its partition", shown, NODES);
  kantor_solver_destroy(s);
}

static void graphon(picture *p) {
  static double truth[STEPS * STEPS];
  kantor_solver *s = new_solver(KANTOR_METHOD_GRAPHON);
  int64_t size;
  for (int at = 0; at < STEPS * STEPS; at++)
    truth[at] = abs(at / STEPS - at % STEPS) / (double)STEPS;
  for (int k = 0; k < GRAPHS; k++) sample(k, truth, STEPS);
  require(s, kantor_fit(s, graphs, GRAPHS));
  read_square(s, KANTOR_RESULT_STRUCTURE, 0, shown, &size);
  printf("graphon: %d steps\n", (int)size);
  panel(p, 2, 0, "the graphon |x - y|", truth, STEPS);
  panel(p, 2, 1, "graphs drawn from it", adjacency[0], NODES);
  panel(p, 2, 2, "its estimate", shown, size);
  sample(0, shown, size);
  panel(p, 2, 3, "drawn from the estimate", adjacency[0], NODES);
  kantor_solver_destroy(s);
}

int main(int argc, char **argv) {
  const char *output = "learn.svg";
  read_arguments(argc, argv, (option[]){{"--output", &output, NULL}, {NULL, NULL, NULL}}, 0, USAGE);
  picture p = open_picture(output, (frame){{0, -3.4}, {4.3, 0}});
  draw_caption(&p, 0, "black", "Each square is a matrix, from 0 in white to 1 in black.");
  dictionary(&p);
  barycenter(&p);
  partition(&p);
  graphon(&p);
  close_picture(&p);
  return 0;
}
