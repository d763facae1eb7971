// Draws points, lines and matrices in the plane as SVG.

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define SOURCE_COLOUR "#0072b2"
#define TARGET_COLOUR "#d55e00"
#define PICTURE_SIDE 720.0

// The rectangle of the plane that is shown.
typedef struct {
  double low[2], high[2];
} frame;

static const frame NO_FRAME = {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};

typedef struct {
  FILE *file;
  const char *path;
  double origin[2], scale;
} picture;

static inline void frame_include(frame *shown, const double point[2]) {
  for (int k = 0; k < 2; k++) {
    shown->low[k] = fmin(shown->low[k], point[k]);
    shown->high[k] = fmax(shown->high[k], point[k]);
  }
}

// The length of the character at `text` if XML allows it, and 0 otherwise.
static inline int character_length(const unsigned char *text) {
  int length = text[0] < 0x80   ? 1
               : text[0] < 0xc0 ? 0
               : text[0] < 0xe0 ? 2
               : text[0] < 0xf0 ? 3
                                : 4;
  long code = length == 1 ? text[0] : text[0] & (0xff >> length),
       least[] = {0, 32, 128, 2048, 65536};
  for (int k = 1; k < length; k++) {
    if ((text[k] & 0xc0) != 0x80) return 0;
    code = code << 6 | (text[k] & 0x3f);
  }
  int barred = (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff;
  return code < least[length] || code > 0x10ffff || barred ? 0 : length;
}

// A line of the legend, counted from 0. Whatever `text` holds, it is shown as text.
static inline void draw_caption(picture *p, int line, const char *colour, const char *text) {
  fprintf(p->file, "<text x='20' y='%d' fill='%s'>", 24 + 18 * line, colour);
  for (const unsigned char *at = (const unsigned char *)text; *at;) {
    int length = character_length(at);
    if (length == 0 || *at == '<' || *at == '>' || *at == '&') {
      fprintf(p->file, "&#%d;", length == 0 ? 0xfffd : *at);
      at++;
    } else {
      fprintf(p->file, "%.*s", length, (const char *)at);
      at += length;
    }
  }
  fputs("</text>\n", p->file);
}

// Leaves room for three lines of legend above the frame.
static inline picture open_picture(const char *path, frame shown) {
  double width = shown.high[0] - shown.low[0], height = shown.high[1] - shown.low[1];
  double scale = fmax(width, height) > 0 ? PICTURE_SIDE / fmax(width, height) : 1;
  picture p = {fopen(path, "w"), path, {shown.low[0], shown.high[1]}, scale};
  if (!p.file) {
    perror(path);
    exit(1);
  }
  fprintf(p.file,
          "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %.0f %.0f' font-size='14' "
          "font-family='sans-serif'>\n<rect width='100%%' height='100%%' fill='white'/>\n",
          PICTURE_SIDE + 40, height * scale + 110);
  return p;
}

static inline void write_place(picture *p, const char *x, const char *y, const double point[2]) {
  fprintf(p->file, " %s='%.1f' %s='%.1f'", x, 20 + (point[0] - p->origin[0]) * p->scale, y,
          90 + (p->origin[1] - point[1]) * p->scale);
}

static inline void draw_dot(picture *p, const double at[2], double radius, const char *colour) {
  fputs("<circle", p->file);
  write_place(p, "cx", "cy", at);
  fprintf(p->file, " r='%.2f' fill='%s' opacity='0.6'/>\n", radius, colour);
}

static inline void draw_line(picture *p, const double from[2], const double to[2], double opacity) {
  fputs("<line", p->file);
  write_place(p, "x1", "y1", from);
  write_place(p, "x2", "y2", to);
  fprintf(p->file, " stroke='#333' stroke-width='0.7' opacity='%.2f'/>\n", opacity);
}

// A square matrix in the unit square below and right of `corner`. 0 is white, and 1 is black.
static inline void draw_matrix(picture *p, const double corner[2], const double *entries,
                               int64_t size) {
  double side = 1 / (double)size;
  for (int64_t at = 0; at < size * size; at++) {
    if (entries[at] < 0.005) continue;
    double place[2] = {corner[0] + side * (double)(at % size),
                       corner[1] - side * (double)(at / size)};
    fputs("<rect", p->file);
    write_place(p, "x", "y", place);
    fprintf(p->file, " width='%.1f' height='%.1f' opacity='%.2f'/>\n", side * p->scale,
            side * p->scale, fmin(entries[at], 1));
  }
  fputs("<rect", p->file);
  write_place(p, "x", "y", corner);
  fprintf(p->file, " width='%.1f' height='%.1f' fill='none' stroke='#999'/>\n", p->scale, p->scale);
}

// Above `corner`. The title is not escaped, so it must be the program's own.
static inline void draw_title(picture *p, const double corner[2], const char *title) {
  fputs("<text dy='-5'", p->file);
  write_place(p, "x", "y", corner);
  fprintf(p->file, ">%s</text>\n", title);
}

static inline void close_picture(picture *p) {
  fputs("</svg>\n", p->file);
  if (ferror(p->file) | fclose(p->file)) {
    perror(p->path);
    exit(1);
  }
  printf("drew %s\n", p->path);
}
