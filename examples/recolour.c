// Gives one photograph the colours of another, by exact transport between all their pixels.

#include "common.h"

static const char USAGE[] =
    "usage: recolour [--output FILE.ppm] [PHOTOGRAPH PALETTE]\n"
    "Both files are binary PPM with 8 bits a channel, of any sizes. Without files, it gives a "
    "grey\n"
    "sky the colours of a sunset.\n";

enum { CHANNELS = 3, BRIGHTEST = 255, MOST_PIXELS = 1 << 26 };

// A row of `colours` for each pixel.
typedef struct {
  table colours;
  long width, height;
} photograph;

// The next number of a header, or 0.
static long header_number(FILE *file) {
  long number = 0;
  for (char mark[2]; fscanf(file, " %1[#]", mark) == 1;)
    if (fscanf(file, "%*[^\n]") == EOF) break;
  return fscanf(file, "%8ld", &number) == 1 ? number : 0;
}

static void refuse(const char *path, const char *cause) {
  fprintf(stderr, "%s %s\n", path, cause);
  exit(1);
}

static photograph read_photograph(const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file) perror(path), exit(1);
  const int is_ppm = fgetc(file) == 'P' && fgetc(file) == '6';
  const long width = header_number(file), height = header_number(file);
  if (!is_ppm || width < 1 || height < 1 || header_number(file) != BRIGHTEST)
    refuse(path, "is not a binary PPM with 8 bits a channel");
  if (width > MOST_PIXELS / height) refuse(path, "has more than 2^26 pixels");
  fgetc(file);
  photograph read = {zeros(width * height, CHANNELS), width, height};
  for (int64_t at = 0; at < width * height * CHANNELS; at++)
    if ((read.colours.values[at] = fgetc(file)) == EOF) refuse(path, "ends before its last pixel");
  fclose(file);
  return read;
}

// A glow above the horizon, which fades at each channel's own rate.
static photograph sky(double red, double green, double blue) {
  const double rates[CHANNELS] = {red, green, blue};
  photograph made = {zeros(160 * 120, CHANNELS), 160, 120};
  for (int64_t at = 0; at < made.colours.rows * CHANNELS; at++) {
    const double x = (double)(at / CHANNELS % 160) - 100, y = (double)(at / CHANNELS / 160) - 90;
    made.colours.values[at] = round(BRIGHTEST * exp(-rates[at % CHANNELS] * hypot(x, 2 * y) / 200));
  }
  return made;
}

int main(int argc, char **argv) {
  const char *output = "recoloured.ppm";
  const option options[] = {{"--output", &output, NULL}, {NULL, NULL, NULL}};
  char **files = read_arguments(argc, argv, options, 2, USAGE);
  const photograph own = files ? read_photograph(files[0]) : sky(1.2, 1.2, 1.1);
  const photograph palette = files ? read_photograph(files[1]) : sky(0.8, 2.2, 1.6);
  const kantor_measure source = {.points = view_of(own.colours)},
                       target = {.points = view_of(palette.colours)};

  kantor_solver *solver = new_solver(KANTOR_METHOD_EMD);
  require(solver, kantor_set_real(solver, KANTOR_OPTION_TOLERANCE, 1e-3));
  const double start = seconds_now();
  require(solver, kantor_solve(solver, &source, &target, NULL));
  double gap;
  require(solver, kantor_get_real(solver, KANTOR_RESULT_DUALITY_GAP, &gap));
  printf("value %.6g, at most %.2g above the optimum, in %.2f s\n", kantor_value(solver), gap,
         seconds_now() - start);

  // Each pixel takes the mean of the colours that its mass goes to.
  const int64_t pixels = own.colours.rows;
  require(solver, kantor_apply(solver, KANTOR_RESULT_PLAN, 0, 0, &target.points, own.colours.values,
                               pixels, CHANNELS, CHANNELS, 1));
  FILE *file = fopen(output, "wb");
  if (!file) return perror(output), 1;
  fprintf(file, "P6\n%ld %ld\n%d\n", own.width, own.height, BRIGHTEST);
  for (int64_t at = 0; at < pixels * CHANNELS; at++)
    fputc((int)lround(own.colours.values[at] * (double)pixels), file);
  if (ferror(file) | fclose(file)) return perror(output), 1;
  printf("drew %s\n", output);
  kantor_solver_destroy(solver);
  free(own.colours.values);
  free(palette.colours.values);
  return 0;
}
