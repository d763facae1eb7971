// Moves one cloud onto another down the gradient of a distance, and draws the steps.
// The loop allocates nothing: the solver has reserved its space, and the frames are ours.

#include "common.h"

static const char USAGE[] =
    "usage: flow [--method NAME] [--output FILE.svg] [SOURCE TARGET]\n"
    "A file has a point a line. Without files, a disc moves onto a ring. The method is one that\n"
    "has source_gradient, such as sliced (the default), hcp, sinkhorn or emd.\n";

enum { STEPS = 200, FRAMES = 6 };
static const int SHOWN[FRAMES] = {0, 2, 5, 10, 30, STEPS};

// Fills the frames after the first, and prints the value at each.
static void descend(const char *method, table frames[FRAMES], table fixed) {
  int64_t n = frames[0].rows, d = frames[0].cols;
  size_t count = (size_t)(n * d), bytes = count * sizeof(double);
  table moving = {memcpy(checked(malloc(bytes)), frames[0].values, bytes), n, d, NULL};
  double *gradient = checked(malloc(bytes));
  kantor_measure source = {.points = view_of(moving)}, target = {.points = view_of(fixed)};

  // A point weighs 1 / n, and a mean over directions sees 1 / d of each squared gap.
  int is_mean = strcmp(method, KANTOR_METHOD_SLICED) == 0;
  double rate = 0.1 * (double)n * (is_mean ? (double)d : 1);
  kantor_solver *solver = new_solver(method);
  require(solver, kantor_set_int(solver, KANTOR_OPTION_THREADS, 1));
  require(solver, kantor_reserve(solver, &source, &target, NULL));

  for (int step = 0, next = 0; step <= STEPS; step++) {
    if (is_mean) require(solver, kantor_set_int(solver, KANTOR_OPTION_SEED, step));
    require(solver, kantor_solve(solver, &source, &target, NULL));
    if (step == SHOWN[next]) {
      memcpy(frames[next++].values, moving.values, bytes);
      printf("step %3d: value %.5f\n", step, kantor_value(solver));
    }
    require(solver,
            kantor_get_matrix(solver, KANTOR_RESULT_SOURCE_GRADIENT, 0, gradient, n, d, d, 1));
    for (size_t k = 0; k < count; k++) moving.values[k] -= rate * gradient[k];
  }
  kantor_solver_destroy(solver);
  free(moving.values), free(gradient);
}

// A point's first two coordinates, in the panel of one frame.
static void place(table points, int64_t i, int panel, const double size[2], double out[2]) {
  const double *point = points.values + i * points.cols;
  out[0] = point[0] + size[0] * (panel % 2);
  out[1] = (points.cols > 1 ? point[1] : 0) - size[1] * (panel / 2);
}

static void draw_cloud(picture *p, table points, int panel, const double size[2],
                       const char *colour) {
  for (int64_t i = 0; i < points.rows; i++) {
    double at[2];
    place(points, i, panel, size, at);
    draw_dot(p, at, 1.4, colour);
  }
}

static void draw(const char *path, const char *method, const table frames[FRAMES], table fixed) {
  frame shown = NO_FRAME;
  double size[2] = {0, 0}, at[2];
  for (int k = 0; k <= FRAMES; k++) {
    table points = k < FRAMES ? frames[k] : fixed;
    for (int64_t i = 0; i < points.rows; i++)
      place(points, i, 0, size, at), frame_include(&shown, at);
  }
  for (int k = 0; k < 2; k++) size[k] = 1.1 * (shown.high[k] - shown.low[k]);
  size[1] = fmax(size[1], 0.1 * size[0]);
  shown.high[0] += size[0], shown.low[1] -= (FRAMES / 2 - 1) * size[1];
  picture p = open_picture(path, shown);
  char steps[128] = "steps, row by row:";
  for (int k = 0; k < FRAMES; k++) {
    draw_cloud(&p, fixed, k, size, TARGET_COLOUR);
    draw_cloud(&p, frames[k], k, size, SOURCE_COLOUR);
    sprintf(steps + strlen(steps), " %d", SHOWN[k]);
  }
  draw_caption(&p, 0, SOURCE_COLOUR, method);
  draw_caption(&p, 1, "black", steps);
  close_picture(&p);
}

int main(int argc, char **argv) {
  const char *method = KANTOR_METHOD_SLICED, *output = "flow.svg";
  const option options[] = {{"--method", &method, NULL}, {"--output", &output, NULL}, {0}};
  char **files = read_arguments(argc, argv, options, 2, USAGE);
  table frames[FRAMES] = {files ? read_table(files[0]) : ring(600, 0, 0.5, -2.2)};
  table fixed = files ? read_table(files[1]) : ring(600, 0.8, 1, 0);
  match_columns(frames[0], fixed);
  for (int k = 1; k < FRAMES; k++) {
    frames[k] = frames[0];
    frames[k].values = checked(calloc((size_t)(frames[0].rows * frames[0].cols), sizeof(double)));
  }
  descend(method, frames, fixed);
  draw(output, method, frames, fixed);
  for (int k = 0; k < FRAMES; k++) free(frames[k].values);
  free(fixed.values);
  return 0;
}
