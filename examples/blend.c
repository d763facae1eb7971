// Draws the barycenters of four images, on a square whose corners are the images themselves.

#include "common.h"

static const char USAGE[] =
    "usage: blend [--blurred] [--output FILE.svg] [IMAGE IMAGE IMAGE IMAGE]\n"
    "An image has a row of pixels a line, and all have one size. Without files, it blends four\n"
    "shapes. The barycenters are debiased, unless --blurred is given.\n";

enum { IMAGES = 4, STEPS = 5, SHADES = 16 };

// A disc, a ring, a cross or a frame.
static table shape(int kind, int64_t side) {
  table image = {checked(calloc((size_t)(side * side), sizeof(double))), side, side, NULL};
  for (int64_t at = 0; at < side * side; at++) {
    double x = fabs((double)(at % side) + 0.5 - 0.5 * (double)side) * 2 / (double)side;
    double y = fabs((double)(at / side) + 0.5 - 0.5 * (double)side) * 2 / (double)side;
    double radius = hypot(x, y), near = fmin(x, y), far = fmax(x, y);
    int inside[IMAGES] = {radius < 0.4, fabs(radius - 0.7) < 0.12, near < 0.12 && far < 0.8,
                          fabs(far - 0.7) < 0.1};
    image.values[at] = inside[kind];
  }
  return image;
}

// One path a shade, in which each run of a row is a line.
static void draw_image(picture *p, table image, const double corner[2]) {
  double darkest = 0;
  for (int64_t at = 0; at < image.rows * image.cols; at++)
    darkest = fmax(darkest, image.values[at]);
  fprintf(
      p->file,
      "<g transform='translate(%.2f %.2f) scale(%.4f)' stroke='%s' shape-rendering='crispEdges'>\n",
      20 + corner[0] * p->scale, 90 + corner[1] * p->scale, p->scale, SOURCE_COLOUR);
  for (long shade = 1; shade <= SHADES; shade++) {
    fprintf(p->file, "<path opacity='%.3f' d='", (double)shade / SHADES);
    for (int64_t i = 0; i < image.rows; i++) {
      const double *row = image.values + i * image.cols;
      for (int64_t j = 0, first = 0; j <= image.cols; j++) {
        if (j < image.cols && lround(row[j] / darkest * SHADES) == shade) continue;
        if (j > first)
          fprintf(p->file, "M%lld %lld.5h%lld", (long long)first, (long long)i,
                  (long long)(j - first));
        first = j + 1;
      }
    }
    fputs("'/>\n", p->file);
  }
  fputs("</g>\n", p->file);
}

int main(int argc, char **argv) {
  const char *output = "blend.svg";
  int is_blurred = 0;
  const option options[] = {{"--blurred", NULL, &is_blurred}, {"--output", &output, NULL}, {0}};
  char **files = read_arguments(argc, argv, options, IMAGES, USAGE);
  table images[IMAGES];
  int64_t sides[2];
  kantor_measure measures[IMAGES];
  for (int k = 0; k < IMAGES; k++) {
    images[k] = files ? read_table(files[k]) : shape(k, 48);
    sides[0] = images[0].rows, sides[1] = images[0].cols;
    if (images[k].rows != sides[0] || images[k].cols != sides[1]) {
      fprintf(stderr, "%s is not of the size of %s\n", files[k], files[0]);
      return 1;
    }
    measures[k] = (kantor_measure){.weights = kantor_vector(images[k].values, sides[0] * sides[1]),
                                   .points = kantor_grid(2, sides, NULL, NULL)};
  }
  kantor_solver *solver = new_solver(KANTOR_METHOD_BARYCENTER);
  require(solver, kantor_set_int(solver, KANTOR_OPTION_NORMALIZE, 1));
  require(solver, kantor_set_int(solver, KANTOR_OPTION_DEBIASED, !is_blurred));
  require(solver, kantor_set_real(solver, KANTOR_OPTION_TOLERANCE, 2e-3));

  double pitch[2] = {1.05 * (double)sides[1], 1.05 * (double)sides[0]};
  picture p = open_picture(output, (frame){{0, 0}, {STEPS * pitch[0], STEPS * pitch[1]}});
  table blend = {checked(calloc((size_t)(sides[0] * sides[1]), sizeof(double))), sides[0], sides[1],
                 NULL};
  for (int panel = 0; panel < STEPS * STEPS; panel++) {
    double x = (double)(panel % STEPS) / (STEPS - 1), y = (double)(panel / STEPS) / (STEPS - 1);
    double shares[IMAGES] = {(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y};
    double corner[2] = {panel % STEPS * pitch[0], panel / STEPS * pitch[1]};
    kantor_matrix weights = kantor_vector(shares, IMAGES);
    require(solver, kantor_set_matrix(solver, KANTOR_OPTION_MEASURE_WEIGHTS, &weights));
    require(solver, kantor_fit(solver, measures, IMAGES));
    require(solver, kantor_get_matrix(solver, KANTOR_RESULT_WEIGHTS, 0, blend.values,
                                      sides[0] * sides[1], 1, 1, 1));
    if (panel == STEPS * STEPS / 2) printf("in the middle: value %.3f\n", kantor_value(solver));
    draw_image(&p, blend, corner);
  }
  draw_caption(&p, 0, "black", is_blurred ? "entropic barycenters" : "debiased barycenters");
  close_picture(&p);
  kantor_solver_destroy(solver);
  for (int k = 0; k < IMAGES; k++) free(images[k].values);
  free(blend.values);
  return 0;
}
