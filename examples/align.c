// Aligns two views of the same cells that share no feature, as SCOT does (Demetci et al.):
// neighbour graphs, their hop counts, entropic Gromov-Wasserstein, and the plan's barycentres.

#include "common.h"

static const char USAGE[] =
    "usage: align [--output FILE.svg] [SOURCE TARGET]\n"
    "A file has a cell a line. If both have as many, the alignment is scored as though they were\n"
    "in the same order; the solver does not use that. Without files, the views are two spirals.\n";

// SCOT's choice for SNARE-seq, whose 110 include the cell itself.
enum { MOST_NEIGHBOURS = 109 };
static const double EPSILON = 1e-3;

static void scale_rows_to_length_one(table view) {
  for (double *row = view.values; row < view.values + view.rows * view.cols; row += view.cols) {
    double length = 0;
    for (int64_t k = 0; k < view.cols; k++) length = hypot(length, row[k]);
    for (int64_t k = 0; k < view.cols && length > 0; k++) row[k] /= length;
  }
}

// The cosine between these is the correlation between the rows of `view`.
static table centred_rows(table view) {
  table out = zeros(view.rows, view.cols);
  for (int64_t at = 0; at < view.rows * view.cols; at += view.cols) {
    double mean = 0;
    for (int64_t k = 0; k < view.cols; k++) mean += view.values[at + k] / (double)view.cols;
    for (int64_t k = 0; k < view.cols; k++) out.values[at + k] = view.values[at + k] - mean;
  }
  return out;
}

static table hops(table view, int by_correlation) {
  int64_t n = view.rows, neighbours = n / 9 < MOST_NEIGHBOURS ? n / 9 + 1 : MOST_NEIGHBOURS;
  table centred = centred_rows(view), out = zeros(n, n);
  kantor_measure cells = {.points = view_of(by_correlation ? centred : view)};
  kantor_solver *s = new_solver(KANTOR_METHOD_GRAPH);
  if (by_correlation) require(s, kantor_set_text(s, KANTOR_OPTION_METRIC, "cosine"));
  require(s, kantor_set_int(s, KANTOR_OPTION_NEIGHBORS, neighbours));
  require(s, kantor_set_text(s, KANTOR_OPTION_REPRESENTATION, "shortest_paths"));
  require(s, kantor_set_int(s, KANTOR_OPTION_RESCALE, 1));
  require(s, kantor_transform(s, &cells, 1));
  require(s, kantor_get_matrix(s, KANTOR_RESULT_STRUCTURE, 0, out.values, n, n, n, 1));
  kantor_solver_destroy(s);
  free(centred.values);
  return out;
}

// Where the plan sends each source cell, in the target's view.
static table aligned(const table views[2], int by_correlation) {
  table graphs[2] = {hops(views[0], by_correlation), hops(views[1], by_correlation)};
  table out = zeros(views[0].rows, views[1].cols);
  kantor_measure source = {.structure = view_of(graphs[0])};
  kantor_measure target = {.structure = view_of(graphs[1])};
  kantor_matrix cells = view_of(views[1]);
  kantor_solver *s = new_solver(KANTOR_METHOD_GW);
  require(s, kantor_set_text(s, KANTOR_OPTION_ALGORITHM, "entropic"));
  require(s, kantor_set_real(s, KANTOR_OPTION_EPSILON, EPSILON));
  require(s, kantor_solve(s, &source, &target, NULL));
  require(s, kantor_apply(s, KANTOR_RESULT_PLAN, 0, 0, &cells, out.values, out.rows, out.cols,
                          out.cols, 1));
  for (int64_t k = 0; k < out.rows * out.cols; k++) out.values[k] *= (double)out.rows;
  printf("value %.6f\n", kantor_value(s));
  kantor_solver_destroy(s);
  free(graphs[0].values), free(graphs[1].values);
  return out;
}

// The share of cells that lie closer than the true match, both ways. Chance gives a half.
static double share_closer(table first, table second) {
  int64_t n = first.rows, d = first.cols, closer = 0;
  for (int64_t i = 0; i < n; i++) {
    const double *x = first.values + i * d, *y = second.values + i * d;
    double own = squared_gap(x, y, d);
    for (int64_t k = 0; k < n; k++) {
      closer += squared_gap(x, second.values + k * d, d) < own;
      closer += squared_gap(first.values + k * d, y, d) < own;
    }
  }
  return (double)closer / fmax(1, 2.0 * (double)n * (double)(n - 1));
}

static void place(table cells, const int64_t axes[2], int64_t i, double out[2]) {
  for (int k = 0; k < 2; k++) out[k] = cells.values[i * cells.cols + axes[k]];
}

// The mapped cells are means of the targets, and so lie within their frame.
static void draw(const char *path, table mapped, table target) {
  int64_t axes[2];
  double at[2];
  frame shown = NO_FRAME;
  find_widest(target, axes);
  for (int64_t i = 0; i < target.rows; i++) place(target, axes, i, at), frame_include(&shown, at);
  picture p = open_picture(path, shown);
  for (int64_t i = 0; i < target.rows; i++)
    place(target, axes, i, at), draw_dot(&p, at, 3, TARGET_COLOUR);
  for (int64_t i = 0; i < mapped.rows; i++)
    place(mapped, axes, i, at), draw_dot(&p, at, 2, SOURCE_COLOUR);
  draw_caption(&p, 0, TARGET_COLOUR, "the target's cells, by their two widest features");
  draw_caption(&p, 1, SOURCE_COLOUR, "the source's cells, where the plan sends them");
  close_picture(&p);
}

int main(int argc, char **argv) {
  const char *output = "align.svg";
  const option options[] = {{"--output", &output, NULL}, {0}};
  char **files = read_arguments(argc, argv, options, 2, USAGE);
  table views[2] = {files ? read_table(files[0]) : spiral(300, 3, 0),
                    files ? read_table(files[1]) : spiral(300, 2, 2)};
  if (files) scale_rows_to_length_one(views[0]), scale_rows_to_length_one(views[1]);
  table mapped = aligned(views, files != NULL);
  if (views[0].rows == views[1].rows)
    printf("closer than the true match: %.4f\n", share_closer(mapped, views[1]));
  draw(output, mapped, views[1]);
  free(views[0].values), free(views[1].values), free(mapped.values);
  return 0;
}
