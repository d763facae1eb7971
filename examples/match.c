// Matches two shapes by Gromov-Wasserstein, and paints each point of one like its partner.

#include "common.h"

static const char USAGE[] =
    "usage: match [--output FILE.svg] [--stretch FACTOR] [SOURCE TARGET]\n"
    "A file has a point a line, in any dimension. Without files, a spiral in space is matched\n"
    "with one in the plane. --stretch lengthens the target along its first axis, and turns it.\n";

enum { LINES = 12 };

// Gives the points the mean 0, and a radius of a half.
static table prepared(table shape) {
  int64_t d = shape.cols, n = shape.rows;
  double *x = shape.values, widest = 0;
  for (int64_t k = 0; k < d; k++) {
    double mean = 0;
    for (int64_t i = 0; i < n; i++) mean += x[i * d + k] / (double)n;
    for (int64_t i = 0; i < n; i++) x[i * d + k] -= mean;
  }
  for (int64_t i = 0; i < n; i++) {
    double square = 0;
    for (int64_t k = 0; k < d; k++) square += x[i * d + k] * x[i * d + k];
    widest = fmax(widest, square);
  }
  for (int64_t at = 0; at < n * d && widest > 0; at++) x[at] *= 0.5 / sqrt(widest);
  return shape;
}

static table stretched(table shape, double factor) {
  for (int64_t i = 0; i < shape.rows && shape.cols > 1 && factor != 1; i++) {
    double *x = shape.values + i * shape.cols, along = factor * x[0];
    x[0] = 0.6 * along - 0.8 * x[1];
    x[1] = 0.8 * along + 0.6 * x[1];
  }
  return shape;
}

static void place(table shape, const int64_t axes[2], int side, int64_t i, double out[2]) {
  out[0] = shape.values[i * shape.cols + axes[0]] + side;
  out[1] = shape.values[i * shape.cols + axes[1]];
}

static void draw(const char *path, const table shapes[2], const double *partners) {
  int64_t axes[2][2];
  double at[2], partner[2];
  frame shown = NO_FRAME;
  for (int side = 0; side < 2; side++) {
    find_widest(shapes[side], axes[side]);
    for (int64_t i = 0; i < shapes[side].rows; i++)
      place(shapes[side], axes[side], side, i, at), frame_include(&shown, at);
  }
  picture p = open_picture(path, shown);
  for (int side = 0; side < 2; side++) {
    for (int64_t i = 0; i < shapes[side].rows; i++) {
      char colour[32];
      place(shapes[side], axes[side], side, i, at);
      place(shapes[1], axes[1], 1, side ? i : (int64_t)partners[i], partner);
      double hue = 180 + 360 / TAU * atan2(partner[1], partner[0] - 1);
      snprintf(colour, sizeof colour, "hsl(%.0f,80%%,40%%)", hue);
      draw_dot(&p, at, fmin(3, 150 / sqrt((double)shapes[side].rows)), colour);
      if (side == 0 && i * LINES % shapes[0].rows < LINES) draw_line(&p, at, partner, 0.5);
    }
  }
  draw_caption(&p, 0, "black", "Each point on the left has the colour of its partner.");
  close_picture(&p);
}

int main(int argc, char **argv) {
  const char *output = "match.svg";
  const char *factor = "1";
  const option options[] = {{"--output", &output, NULL}, {"--stretch", &factor, NULL}, {0}};
  char **files = read_arguments(argc, argv, options, 2, USAGE);
  double stretch;
  if (!parse_number(factor, &stretch) || !(stretch > 0 && isfinite(stretch))) {
    fprintf(stderr, "--stretch is %s; it must be a positive number\n", factor);
    return 2;
  }
  table shapes[2] = {
      prepared(files ? read_table(files[0]) : spiral(400, 3, 0)),
      prepared(stretched(files ? read_table(files[1]) : spiral(400, 2, 2), stretch))};
  int64_t n = shapes[0].rows;
  double *partners = checked(malloc((size_t)n * sizeof(double))), start = seconds_now();

  kantor_measure source = {.points = view_of(shapes[0])}, target = {.points = view_of(shapes[1])};
  kantor_solver *solver = new_solver(KANTOR_METHOD_GW);
  require(solver, kantor_solve(solver, &source, &target, NULL));
  require(solver, kantor_get_matrix(solver, KANTOR_RESULT_MATCHING, 0, partners, n, 1, 1, 1));
  printf("value %.6f in %.2f s\n", kantor_value(solver), seconds_now() - start);
  kantor_solver_destroy(solver);

  draw(output, shapes, partners);
  free(shapes[0].values), free(shapes[1].values), free(partners);
  return 0;
}
