// Prints the layouts and the tables, a promise a line.

#include "../c/check.h"

#include <stddef.h>

#define FIELD(type, name)                                                       \
  printf("field %s.%s at %zu, %zu bytes\n", #type, #name, offsetof(type, name), \
         sizeof(((type *)0)->name))

// These choose how a problem is solved, and not which, so their defaults may change.
static const char INNER[] =
    " algorithm cost_rank max_iterations memory_limit restarts start step threads ";

static void print_traits(const char *method, const char *result, uint64_t traits) {
  for (int bit = 0; bit < 64; bit++) {
    if (traits >> bit & 1)
      printf("%s%s%s trait %lu\n", method, *result ? " result " : "", result, 1ul << bit);
  }
}

static void print_option(const char *method, const kantor_info *option) {
  char word[80];
  const char *choice;
  sprintf(word, " %s ", option->name);
  printf("%s option %s type %d", method, option->name, option->value_type);
  if (strstr(INNER, word) || option->value_type == KANTOR_TYPE_MATRIX) puts("");
  else if (option->default_text) printf(" default %s\n", option->default_text);
  else printf(" default %.15g\n", option->default_number);
  for (int64_t k = 0; k < option->choices; k++) {
    OK(kantor_option_choice(method, option->name, k, &choice));
    printf("%s option %s choice %s\n", method, option->name, choice);
  }
}

int main(void) {
  // The other structs begin with their size, and may grow.
  printf("size kantor_matrix %zu\nsize kantor_measure %zu\n", sizeof(kantor_matrix),
         sizeof(kantor_measure));
  FIELD(kantor_measure, weights), FIELD(kantor_measure, points);
  FIELD(kantor_measure, structure), FIELD(kantor_measure, features);
  FIELD(kantor_progress, size), FIELD(kantor_progress, iterations);
  FIELD(kantor_progress, error), FIELD(kantor_progress, seconds);
  FIELD(kantor_info, size), FIELD(kantor_info, name), FIELD(kantor_info, help);
  FIELD(kantor_info, value_type), FIELD(kantor_info, default_number), FIELD(kantor_info, lowest);
  FIELD(kantor_info, highest), FIELD(kantor_info, default_text), FIELD(kantor_info, choices);
  FIELD(kantor_info, traits);
  FIELD(kantor_communicator, size), FIELD(kantor_communicator, user);
  FIELD(kantor_communicator, rank), FIELD(kantor_communicator, ranks);
  FIELD(kantor_communicator, all_reduce), FIELD(kantor_communicator, all_gather);
  FIELD(kantor_communicator, send_receive), FIELD(kantor_communicator, release);
  for (int32_t status = -100; status < 100; status++) {
    if (strcmp(kantor_status_name(status), "unknown"))
      printf("status %d %s\n", status, kantor_status_name(status));
  }
  kantor_info method = {.size = sizeof method}, row = method;
  for (int32_t k = 0; k < kantor_method_count(); k++) {
    OK(kantor_method_info(k, &method));
    print_traits(method.name, "", method.traits);
    for (int32_t at = 0; at < kantor_option_count(method.name); at++) {
      OK(kantor_option_info(method.name, at, &row));
      print_option(method.name, &row);
    }
    for (int32_t at = 0; at < kantor_result_count(method.name); at++) {
      OK(kantor_result_info(method.name, at, &row));
      printf("%s result %s type %d\n", method.name, row.name, row.value_type);
      print_traits(method.name, row.name, row.traits);
    }
  }
}
