// Solves one problem by `emd` and by `sinkhorn`, and draws the exact plan.

#include "common.h"

static const char USAGE[] =
    "usage: demo [--images | --points] [--output FILE.svg] [SOURCE TARGET]\n"
    "A file has a row of numbers a line. Two square tables of 8 or more columns are read as\n"
    "images, and others as a point a row. Without files, a disc moves onto a ring.\n";

typedef struct {
  const char *name;
  table numbers;
  int is_image;
} side;

static int64_t count_of(const side *s) {
  return s->numbers.rows * (s->is_image ? s->numbers.cols : 1);
}

// A pixel's place, or a point's first two coordinates.
static void place(const side *s, int64_t i, double out[2]) {
  int64_t cols = s->numbers.cols;
  out[0] = s->is_image ? (double)(i % cols) : s->numbers.values[i * cols];
  out[1] = s->is_image ? (double)-(i / cols) : cols > 1 ? s->numbers.values[i * cols + 1] : 0;
}

static kantor_solver *solve(const char *method, const side sides[2]) {
  kantor_measure measures[2];
  int64_t pixels[2][2];
  memset(measures, 0, sizeof measures);
  for (int k = 0; k < 2; k++) {
    table t = sides[k].numbers;
    pixels[k][0] = t.rows, pixels[k][1] = t.cols;
    measures[k].points = sides[k].is_image ? kantor_grid(2, pixels[k], NULL, NULL) : view_of(t);
    if (sides[k].is_image) measures[k].weights = kantor_vector(t.values, t.rows * t.cols);
  }
  kantor_solver *solver = new_solver(method);
  require(solver, kantor_set_int(solver, KANTOR_OPTION_NORMALIZE, 1));
  double error, start = seconds_now();
  require(solver, kantor_solve(solver, &measures[0], &measures[1], NULL));
  double seconds = seconds_now() - start;
  require(solver, kantor_get_real(solver, KANTOR_RESULT_MARGINAL_ERROR, &error));
  printf("%-8s  value %.12g  marginal error %.1e  time %.1f ms\n", method, kantor_value(solver),
         error, 1e3 * seconds);
  return solver;
}

static void draw_plan(const char *path, kantor_solver *emd, const side sides[2]) {
  int64_t most = count_of(&sides[0]) + count_of(&sides[1]), count;
  int64_t *ends = checked(calloc((size_t)most, 2 * sizeof(int64_t)));
  double *mass = checked(calloc((size_t)most, sizeof(double))), at[2][2];
  double *weight = checked(calloc((size_t)most, 2 * sizeof(double)));
  require(emd,
          kantor_get_triplets(emd, KANTOR_RESULT_PLAN, 0, ends, ends + most, mass, most, &count));
  frame shown = NO_FRAME;
  for (int64_t e = 0; e < count; e++) {
    for (int k = 0; k < 2; k++) {
      weight[k * most + ends[k * most + e]] += mass[e];
      place(&sides[k], ends[k * most + e], at[k]);
      frame_include(&shown, at[k]);
    }
  }
  picture p = open_picture(path, shown);
  for (int64_t e = 0; e < count; e++) {
    for (int k = 0; k < 2; k++) place(&sides[k], ends[k * most + e], at[k]);
    draw_line(&p, at[0], at[1], fmin(0.6, 0.2 * mass[e] * (double)count));
  }
  for (int k = 0; k < 2; k++) {
    const char *colour = k == 0 ? SOURCE_COLOUR : TARGET_COLOUR;
    draw_caption(&p, k, colour, sides[k].name);
    for (int64_t i = 0; i < count_of(&sides[k]); i++) {
      place(&sides[k], i, at[k]);
      double radius = fmin(12, (sides[k].is_image ? 160 : 70) * sqrt(weight[k * most + i]));
      if (radius > 0) draw_dot(&p, at[k], radius, colour);
    }
  }
  int is_cut = !sides[0].is_image && sides[0].numbers.cols > 2;
  draw_caption(&p, 2, "#333",
               is_cut ? "the exact plan, in the first two coordinates" : "the exact plan");
  close_picture(&p);
  free(ends), free(mass), free(weight);
}

int main(int argc, char **argv) {
  const char *output = "plan.svg";
  int images = 0, points = 0;
  const option options[] = {
      {"--images", NULL, &images}, {"--points", NULL, &points}, {"--output", &output, NULL}, {0}};
  char **files = read_arguments(argc, argv, options, 2, USAGE);

  side sides[2];
  int are_square = 1;
  for (int k = 0; k < 2; k++) {
    sides[k].name = files ? files[k] : k == 0 ? "a disc" : "a ring";
    table t = files    ? read_table(files[k])
              : k == 0 ? ring(400, 0, 0.6, 0)
                       : ring(500, 1.2, 1.6, 0.4);
    sides[k].numbers = t;
    if (k == 1) match_columns(sides[0].numbers, t);
    are_square &= t.rows == t.cols && t.cols >= 8;
  }
  for (int k = 0; k < 2; k++) {
    table t = sides[k].numbers;
    sides[k].is_image = files && (images || points) ? images : are_square;
    printf(sides[k].is_image ? "%s: an image of %lld x %lld\n" : "%s: %lld points in %lld-D\n",
           sides[k].name, (long long)t.rows, (long long)t.cols);
  }
  kantor_solver *emd = solve(KANTOR_METHOD_EMD, sides);
  kantor_solver_destroy(solve(KANTOR_METHOD_SINKHORN, sides));
  draw_plan(output, emd, sides);
  kantor_solver_destroy(emd);
  free(sides[0].numbers.values), free(sides[1].numbers.values);
  return 0;
}
