CARGO ?= cargo
PYTHON ?= python3
CFLAGS ?= -O2
STRICT = -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror
COMPILE = $(CC) -std=c99 $(CFLAGS) -Iinclude
PREFIX ?= /usr/local
TARGET_DIR ?= target
STATIC = target/release/libkantor.a
UNOPTIMISED = --config profile.test.package.kantor.opt-level=0
LIBS = $(STATIC) -lm -lpthread -ldl
COUNTING = build/counting.o -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=posix_memalign
C_TESTS = $(patsubst tests/c/%.c,build/test_%,$(wildcard tests/c/*.c))
EXAMPLES = $(patsubst examples/%.c,build/%,$(wildcard examples/*.c))

.PHONY: library install demo examples test test-rust test-c lint campaign bench generate clean
.DELETE_ON_ERROR:

library: $(STATIC)

# Cargo knows what is out of date, and leaves the file alone if nothing is.
$(STATIC): FORCE
	$(CARGO) build --release --locked --target-dir target
FORCE:

install:
	$(CARGO) build --release --locked --target-dir "$(TARGET_DIR)"
	sh packaging/install.sh "$(TARGET_DIR)/release/libkantor.a" "$(DESTDIR)$(PREFIX)"

build:
	mkdir -p build

examples: $(EXAMPLES)

build/%: examples/%.c $(wildcard examples/*.h) include/kantor.h $(STATIC) | build
	$(COMPILE) $< $(LIBS) -o $@

demo: build/demo
	build/demo --output build/plan.svg

test: test-rust test-c

# The unit tests are light, and optimising the crate once more for them would take minutes.
test-rust:
	$(CARGO) test --locked --test api --test allocation
	$(CARGO) test --locked --doc
	$(CARGO) test --locked --lib $(UNOPTIMISED)

build/counting.o: tests/counting.c | build
	$(COMPILE) -c $< -o $@

build/test_allocation: build/counting.o
build/test_allocation: LIBS += $(COUNTING)
build/test_%: tests/c/%.c tests/c/check.h include/kantor.h $(STATIC) | build
	$(COMPILE) $< $(LIBS) -o $@

build/readme.c: README.md | build
	sed -n '/^```c$$/,/^```$$/{/^```/!p;}' $< > $@

build/readme: build/readme.c $(STATIC)
	$(COMPILE) $< -Ltarget/release -Wl,-rpath,'$$ORIGIN/../target/release' -lkantor -o $@

# A level that the processor lacks runs as the best one that it has.
test-c: $(C_TESTS) $(EXAMPLES) build/readme
	set -e; for level in avx512 avx2 scalar; do \
	  for program in $(C_TESTS); do KANTOR_SIMD=$$level $$program; done; done
	sh tests/programs.sh

build/venv: benches/requirements.txt | build
	$(PYTHON) -m venv --clear $@
	$@/bin/pip install --quiet --upgrade --requirement $<

lint: build/venv build/readme.c
	$(CARGO) fmt --check
	$(CARGO) clippy --locked --all-targets -- -D warnings
	$(COMPILE) $(STRICT) -fsyntax-only include/kantor.h examples/*.c tests/*.c tests/c/*.c build/readme.c
	$(CXX) -std=c++11 $(STRICT) -fsyntax-only -x c++ include/kantor.h
	build/venv/bin/ruff check
	build/venv/bin/ruff format --check benches examples
	build/venv/bin/mypy

# The two variables would keep OpenBLAS from choosing its best kernel for the peers.
BENCH = env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE PYTHONPATH=benches:examples/train build/venv/bin/python

# It needs Rscript, with the package transport.
campaign: build/venv $(STATIC)
	build/venv/bin/pip install --quiet --upgrade ott-jax
	$(BENCH) -m campaign $(ROWS)

bench: build/venv $(STATIC)
	$(if $(SUITES),,$(CARGO) bench --locked --bench kernels)
	$(BENCH) benches/compare.py $(SUITES)

include bindings/bindings.mk
include tests/mpi/mpi.mk
include examples/train/train.mk

generate:
	KANTOR_GENERATE=1 $(CARGO) test --lib $(UNOPTIMISED) generate

clean:
	rm -rf build target
