# The library as a guest: in memory that runs out, among threads and forks, and under Valgrind.

# What rayon's queues have retired stays within reach, by pointers that count as possible leaks.
VALGRIND ?= valgrind --quiet --error-exitcode=1 --leak-check=full --errors-for-leak-kinds=definite,indirect \
  --show-leak-kinds=definite,indirect --fair-sched=yes
MEMORY_TESTS = $(addprefix build/memory/,failing stopping hosts caps surroundings)
UNDER_VALGRIND ?= $(C_TESTS:build/c/allocation=build/small_allocation) build/cpp_solver build/cpp_plain_views

.PHONY: test-memory test-guest test-valgrind

build/memory/failing: LIBS += -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=posix_memalign,--wrap=free
build/memory/stopping: LIBS += -Wl,--wrap=clock_gettime
build/memory/unloading: LIBS = -lm -lpthread -ldl

build/small_allocation: tests/c/allocation.c build/counting.o $(C_HEADERS) $(STATIC)
	$(COMPILE) -DPOINTS=68 $< $(LIBS) $(COUNTING) -o $@

build/cpp_plain_views: bindings/cpp/test_views.cpp $(CPP_HEADERS) $(STATIC) | build
	$(COMPILE_CPP) -std=c++20 -O0 $< $(LIBS) -o $@

test-memory: test-guest test-valgrind

test-guest: $(MEMORY_TESTS) build/memory/unloading
	set -e; for program in $(MEMORY_TESTS); do $$program; done
	build/memory/unloading target/release/libkantor.so

# Valgrind has other vector instructions, so the C++ suite needs the values that C gets under it.
test-valgrind: $(UNDER_VALGRIND) build/walk.txt
	$(VALGRIND) build/walk > build/valgrind_walk.txt
	set -e; for program in $(UNDER_VALGRIND); do KANTOR_WALK=build/valgrind_walk.txt $(VALGRIND) $$program; done
