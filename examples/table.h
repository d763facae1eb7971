// Reads a table of numbers as spreadsheets, R and pandas write it. The README has the rules.

#include <ctype.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
  double *values;  // row by row
  int64_t rows, cols;
  char **names;  // of the columns, or NULL. They share one allocation with `values`.
} table;

static inline void *checked(void *memory) {
  if (memory) return memory;
  fputs("out of memory\n", stderr);
  exit(1);
}

typedef struct {
  char *text;
  int is_quoted;
} field;

typedef struct {
  char *text;
  field *fields;
  int64_t number, count;
} text_line;

static inline void refuse_line(const char *path, int64_t line, const char *cause) {
  fprintf(stderr, "%s, line %lld: %s\n", path, (long long)line, cause);
  exit(1);
}

static inline void refuse_field(const char *path, text_line line, int64_t k, const char *cause) {
  char message[256];
  snprintf(message, sizeof message, "field %lld, \"%.40s\", %s", (long long)k + 1,
           line.fields[k].text, cause);
  refuse_line(path, line.number, message);
}

// Leaves out the lines that are comments, or hold only separators. Returns how many are left.
static inline int64_t split_lines(char *text, text_line *lines) {
  int64_t count = 0;
  for (int64_t number = 1; *text; number++) {
    char *end = text + strcspn(text, "\r\n"),
         *next = end + (*end != 0) + (*end == '\r' && end[1] == '\n');
    *end = 0;
    // A bare # would also match a spreadsheet's errors, such as #N/A.
    int is_comment = text[0] == '#' && (text[1] == 0 || text[1] == ' ');
    if (!is_comment && text[strspn(text, ",; \t\"")])
      lines[count++] = (text_line){text, NULL, number, 0};
    text = next;
  }
  return count;
}

// The first of these that stands outside quotes.
static inline char separator_of(const char *text) {
  for (const char *mark = strstr(text, ",\t") ? ";," : ";\t,"; *mark; mark++) {
    int is_quoted = 0;
    for (const char *at = text + strspn(text, " \t"); *at; is_quoted ^= *at++ == '"') {
      if (*at == *mark && !is_quoted && (*at != '\t' || at[strspn(at, " \t")])) return *mark;
    }
  }
  return ' ';
}

// Empty fields at the end of the line do not count.
static inline void split_fields(text_line *line, char separator) {
  const char *blanks = separator == '\t' ? " " : " \t";
  int64_t seen = 0;
  for (char *at = line->text; *(at += strspn(at, blanks)); seen++) {
    field own = {at, *at == '"'};
    char *end = at;
    for (int is_quoted = 0;
         *at && (is_quoted || (*at != separator && (separator != ' ' || *at != '\t'))); at++) {
      if (*at == '"') is_quoted = !is_quoted;
      else *end++ = *at;
    }
    at += *at != 0;
    while (end > own.text && isspace((unsigned char)end[-1])) end--;
    *end = 0, line->fields[seen] = own;
    if (*own.text) line->count = seen + 1;
  }
}

// With either decimal mark.
static inline int parse_number(const char *text, double *out) {
  char copy[64], *end, *comma;
  if (snprintf(copy, sizeof copy, "%s", text) >= (int)sizeof copy) return 0;
  if ((comma = strchr(copy, ','))) *comma = '.';
  *out = strtod(copy, &end);
  return end > copy && !*end;
}

static inline int is_among(const char *text, const char *const *words) {
  while (*words && strcasecmp(text, *words) != 0) words++;
  return *words != NULL;
}

// Text that stands for no number, not even for a missing or a mistyped one.
static inline int is_word(const char *text) {
  static const char *const missing[] = {"", "NA", "N/A", "null", "none", "missing", "-", "?", NULL};
  double number;
  return !parse_number(text, &number) && !is_among(text, missing) &&
         !(*text == '#' && isupper((unsigned char)text[1]));
}

// Whether a line that comes before all numbers is a title or a header, above rows of `cols` fields.
static inline int is_heading(text_line line, int64_t cols, int has_row_names) {
  int64_t words = 0;
  for (int64_t k = 0; k < line.count; k++) words += is_word(line.fields[k].text);
  const char *first = line.fields[0].text;
  if (words == line.count) return cols > 1 || !isdigit((unsigned char)*first);
  return !*first ? line.count == cols &&
                       (words == cols - 1 || has_row_names || strcmp(line.fields[1].text, "0") == 0)
                 : is_word(first) && line.count != cols;
}

// R quotes the numbers of rows, and no other numbers.
static inline int is_r_row_name(const field *first) {
  return first[0].is_quoted && !first[1].is_quoted && !strchr(first[0].text, ',');
}

// A comma before exactly three digits may as well group thousands.
static inline int may_group_thousands(const char *text) {
  const size_t before = strspn(text += *text == '-', "0123456789");
  return *text != '0' && before <= 3 && strlen(text) == before + 4;
}

static inline void read_numbers(const char *path, const text_line *lines, int64_t skipped,
                                char separator, table *out) {
  const text_line *doubt = NULL;
  int64_t doubtful = 0;
  int marks = 0, is_comma_decimal = separator == ';';
  for (const text_line *line = lines; line < lines + out->rows; line++) {
    if (line->count != out->cols + skipped) {
      char cause[128];
      snprintf(cause, sizeof cause, "it has %lld fields, but line %lld has %lld",
               (long long)line->count, (long long)lines->number, (long long)lines->count);
      refuse_line(path, line->number, cause);
    }
    for (int64_t k = skipped; k < line->count; k++) {
      const char *text = line->fields[k].text;
      double *number = &out->values[(line - lines) * out->cols + k - skipped];
      if (!parse_number(text, number)) refuse_field(path, *line, k, "is not a number");
      if (!isfinite(*number)) refuse_field(path, *line, k, "is not finite");
      marks |= (strchr(text, '.') ? 1 : 0) | (strchr(text, ',') ? 2 : 0);
      if (marks == 3)
        refuse_field(path, *line, k, "has another decimal mark than the numbers before it");
      if (!strchr(text, ',')) continue;
      is_comma_decimal |= !may_group_thousands(text);
      doubt = line, doubtful = k;
    }
  }
  if (doubt && !is_comma_decimal)
    refuse_field(path, *doubt, doubtful,
                 "has a comma for decimals or for thousands; write it without one");
}

// Any fault ends the program.
static inline table read_table(const char *path) {
  static const char *const indices[] = {"", "id", "index", "Unnamed: 0", NULL};
  FILE *file = fopen(path, "r");
  char *text = NULL;
  size_t size = 0;
  const ssize_t length = file ? getdelim(&text, &size, 0, file) : -1;
  if (!file || ferror(file)) perror(path), exit(1);
  if (length > 0 && !text[length - 1]) refuse_line(path, 1, "the file is not text in UTF-8");
  // Each line and each field takes a character at least.
  text_line *lines = checked(calloc((size_t)(length + 2) / 2 + 1, sizeof *lines));
  field *fields = checked(calloc((size_t)(length + 2), sizeof *fields));
  const int64_t count =
      length > 0 ? split_lines(text + (strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3), lines) : 0;
  if (count == 0) refuse_line(path, 1, "the file has no numbers");

  // The middle of the file is past any title, and before any footer.
  const text_line *usual = &lines[count > 2 ? count - 1 - count / 4 : count - 1];
  const char separator = separator_of(usual->text);
  for (int64_t i = 0, used = 0; i < count; used += lines[i++].count)
    lines[i].fields = fields + used, split_fields(&lines[i], separator);
  int has_row_names = usual->count > 1;
  for (const text_line *line = usual; line < lines + count && has_row_names; line++)
    has_row_names =
        line->count > 1 && (is_word(line->fields[0].text) || is_r_row_name(line->fields));
  int64_t first = 0;
  while (first < count && is_heading(lines[first], usual->count, has_row_names)) first++;
  if (first == count)
    refuse_line(path, lines[count - 1].number, "the file ends without any numbers");
  const text_line *header = first > 0 ? &lines[first - 1] : NULL;
  const int64_t cols = lines[first].count;
  has_row_names |=
      header && header->count == cols && cols > 1 && is_among(header->fields[0].text, indices);

  table read = {NULL, count - first, cols - has_row_names, NULL};
  size_t bytes = (size_t)(read.rows * read.cols) * sizeof(double),
         extra = (size_t)cols * sizeof(char *);
  for (int64_t k = 0; header && k < header->count; k++) extra += strlen(header->fields[k].text) + 1;
  read.values = checked(malloc(bytes + extra));
  read_numbers(path, lines + first, has_row_names, separator, &read);
  if (header && header->count >= read.cols && header->count <= cols) {
    read.names = (char **)(void *)((char *)read.values + bytes);
    char *name = (char *)(read.names + read.cols);
    for (int64_t k = 0; k < read.cols; k++)
      name = stpcpy(read.names[k] = name, header->fields[header->count - read.cols + k].text) + 1;
  }
  free(text), free(lines), free(fields), fclose(file);
  return read;
}

// Puts the columns of `second` in the order of `first`, if shared names stand at different places.
static inline void match_columns(table first, table second) {
  if (!first.names || !second.names || first.cols != second.cols) return;
  int64_t *places = checked(calloc((size_t)first.cols, sizeof *places)), odd = -1, moved = 0;
  for (int64_t k = 0; k < first.cols; k++) {
    while (places[k] < first.cols &&
           strcasecmp(first.names[k], second.names[(k + places[k]) % first.cols]))
      places[k]++;
    if (places[k] == first.cols) odd = k;
    else moved += places[k];
  }
  if (moved && odd >= 0) {
    fprintf(stderr, "the columns stand in another order, and only the first file has \"%s\"\n",
            first.names[odd]);
    exit(1);
  }
  double *row = checked(calloc((size_t)first.cols, sizeof *row));
  for (double *own = second.values; moved && own < second.values + second.rows * second.cols;
       own += second.cols) {
    memcpy(row, own, (size_t)first.cols * sizeof *row);
    for (int64_t k = 0; k < first.cols; k++) own[k] = row[(k + places[k]) % first.cols];
  }
  free(places), free(row);
}
