// What the examples share. Include it first: it asks for getline and clock_gettime.

#define _POSIX_C_SOURCE 200809L
#include <kantor.h>
#include <time.h>

#include "picture.h"
#include "table.h"

#define TAU 6.283185307179586

static inline double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

// Ends the program unless a call on `solver` returned 0.
static inline void require(kantor_solver *solver, int32_t status) {
  if (status == KANTOR_OK) return;
  fprintf(stderr, "%s: %s\n", kantor_status_name(status), kantor_error_message(solver));
  exit(1);
}

// A solver on all the cores that the process may use.
static inline kantor_solver *new_solver(const char *method) {
  kantor_solver *solver;
  require(NULL, kantor_solver_create(method, &solver));
  require(solver, kantor_set_int(solver, KANTOR_OPTION_THREADS, 0));
  return solver;
}

static inline kantor_matrix view_of(table t) {
  return kantor_dense(t.values, t.rows, t.cols, t.cols, 1);
}

static inline table zeros(int64_t rows, int64_t cols) {
  return (table){checked(calloc((size_t)rows, (size_t)cols * sizeof(double))), rows, cols, NULL};
}

// An option of the command line. One without a `value` is a flag, and sets `is_set`.
typedef struct {
  const char *name, **value;
  int *is_set;
} option;

// Reads the options, whose list ends with a NULL name, and then `count` files or none.
// Returns the files, or NULL. Anything else ends the program.
static inline char **read_arguments(int argc, char **argv, const option *options, int count,
                                    const char *usage) {
  int given = 0;
  for (int k = 1; k < argc; k++) {
    const option *found = options;
    while (found->name && strcmp(found->name, argv[k]) != 0) found++;
    if (found->is_set) *found->is_set = 1;
    else if (found->value && k + 1 < argc) *found->value = argv[++k];
    else if (strncmp(argv[k], "--", 2) != 0) argv[given++] = argv[k];
    else fputs(usage, stderr), exit(2);
  }
  if (given != 0 && given != count) fputs(usage, stderr), exit(2);
  return given ? argv : NULL;
}

// Points spread evenly over a ring about (centre_x, 0); with no inner radius, over a disc.
static inline table ring(int64_t count, double inner, double outer, double centre_x) {
  table points = {checked(calloc((size_t)count, 2 * sizeof(double))), count, 2, NULL};
  for (int64_t i = 0; i < count; i++) {
    double share = ((double)i + 0.5) / (double)count, angle = 0.381966011250105 * TAU * (double)i;
    double radius = sqrt(inner * inner + share * (outer * outer - inner * inner));
    points.values[2 * i] = centre_x + radius * cos(angle);
    points.values[2 * i + 1] = radius * sin(angle);
  }
  return points;
}

// A curve that winds outward, in `cols` dimensions of which it uses up to three.
static inline table spiral(int64_t count, int64_t cols, double turn) {
  table points = {checked(calloc((size_t)count, (size_t)cols * sizeof(double))), count, cols, NULL};
  for (int64_t i = 0; i < count; i++) {
    double share = sqrt(((double)i + 0.5) / (double)count), angle = turn + 1.2 * TAU * share;
    double point[3] = {share * cos(angle), share * sin(angle), 0.4 * (share - 0.5)};
    memcpy(points.values + i * cols, point, (size_t)(cols < 3 ? cols : 3) * sizeof(double));
  }
  return points;
}

// The two coordinates that vary most, for drawing. Coordinate 1 is upright if it is one of them.
static inline void find_widest(table points, int64_t axes[2]) {
  double widths[2] = {-1, -1}, n = (double)points.rows;
  axes[0] = axes[1] = 0;
  for (int64_t k = 0; k < points.cols; k++) {
    double mean = 0, width = 0, *x = points.values + k;
    for (int64_t i = 0; i < points.rows; i++) mean += x[i * points.cols] / n;
    for (int64_t i = 0; i < points.rows; i++) width += pow(x[i * points.cols] - mean, 2);
    int narrower = widths[1] < widths[0];
    if (width > widths[narrower]) widths[narrower] = width, axes[narrower] = k;
  }
  if (axes[0] == 1) axes[0] = axes[1], axes[1] = 1;
}

static inline double squared_gap(const double *x, const double *y, int64_t d) {
  double sum = 0;
  for (int64_t k = 0; k < d; k++) sum += (x[k] - y[k]) * (x[k] - y[k]);
  return sum;
}
