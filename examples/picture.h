// Draws points and lines in the plane as SVG.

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

static inline void close_picture(picture *p) {
  fputs("</svg>\n", p->file);
  if (ferror(p->file) | fclose(p->file)) {
    perror(p->path);
    exit(1);
  }
  printf("drew %s\n", p->path);
}
