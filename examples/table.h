// Reads a file of numbers: a row a line, separated by semicolons, commas, or spaces and tabs.

#include <ctype.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  double *values;  // row by row
  int64_t rows, cols;
} table;

static inline void *checked(void *memory) {
  if (memory) return memory;
  fputs("out of memory\n", stderr);
  exit(1);
}

static inline void refuse_line(const char *path, int64_t line, const char *cause) {
  fprintf(stderr, "%s, line %lld: %s\n", path, (long long)line, cause);
  exit(1);
}

// Reads the number at *at, and moves past it and its separator. Returns why not, or NULL.
static inline const char *read_number(char **at, const char *stop, char separator, double *out) {
  *at += strspn(*at, " \t");
  char *start = *at + (**at == '"'), *end;
  *out = strtod(start, &end);
  if (end == start || (start > *at && *end++ != '"')) {
    return "is empty or not a number (a header must begin with \"# \")";
  }
  if (!isfinite(*out)) return "is not finite";
  *at = end + strspn(end, " \t");
  if (*at == stop || (separator == ' ' && *at > end)) return NULL;
  return *(*at)++ == separator ? NULL
                               : "has more than a number in it (the decimal mark is a point)";
}

// Empty lines and lines that begin with "# " are skipped. Any other fault ends the program.
static inline table read_table(const char *path) {
  FILE *file = fopen(path, "r");
  table read = {NULL, 0, 0};
  char *text = NULL, cause[128];
  size_t size = 0, count = 0, capacity = 0;
  int64_t line = 0;
  for (ssize_t length; file && (length = getline(&text, &size, file)) >= 0;) {
    char *at = text + (line++ == 0 && strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    char *stop = text + length;
    while (stop > at && isspace((unsigned char)stop[-1])) *--stop = '\0';
    // A bare # would also match a spreadsheet's errors, such as #N/A.
    if (at == stop || (*at == '#' && (at + 1 == stop || at[1] == ' '))) continue;
    int64_t cols = 0;
    for (char separator = strchr(at, ';') ? ';' : strchr(at, ',') ? ',' : ' '; at != stop; cols++) {
      if (count == capacity) {
        capacity = 2 * capacity + 1024;
        read.values = checked(realloc(read.values, capacity * sizeof(double)));
      }
      const char *fault = read_number(&at, stop, separator, &read.values[count++]);
      if (!fault) continue;
      snprintf(cause, sizeof cause, "field %lld %s", (long long)cols + 1, fault);
      refuse_line(path, line, cause);
    }
    if (read.rows++ > 0 && cols != read.cols) {
      snprintf(cause, sizeof cause, "it has %lld numbers, but the lines above have %lld",
               (long long)cols, (long long)read.cols);
      refuse_line(path, line, cause);
    }
    read.cols = cols;
  }
  if (!file || ferror(file)) {
    perror(path);
    exit(1);
  }
  if (read.rows == 0) refuse_line(path, line + 1, "the file ends without any numbers");
  free(text);
  fclose(file);
  return read;
}
