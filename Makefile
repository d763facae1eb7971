CARGO ?= cargo
PYTHON ?= python3
CFLAGS ?= -O2
STRICT = -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror
COMPILE = $(CC) -std=c99 $(CFLAGS) -Iinclude
PREFIX ?= /usr/local
TARGET_DIR ?= target
# Rust's name of the system to build for, such as x86_64-pc-windows-gnu. Empty, it is this one.
TARGET =
TRIPLE = $(or $(TARGET),$(shell $(CARGO) -vV | sed -n 's/^host: //p'))
DIST_CC ?= $(CC)
STATIC = target/release/libkantor.a
UNOPTIMISED = --config profile.test.package.kantor.opt-level=0
LIBS = $(STATIC) $(if $(filter Windows_NT,$(OS)),-lntdll -luserenv -lws2_32 -ldbghelp,-lm -lpthread -ldl)
COUNTING = build/counting.o -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=posix_memalign
C_HEADERS = include/kantor.h $(wildcard tests/*/*.h)
C_TESTS = $(patsubst tests/%.c,build/%,$(wildcard tests/c/*.c))
METHOD_TESTS = $(patsubst tests/%.c,build/%,$(wildcard tests/methods/*.c))
PROBLEMS ?= 100000
FUZZ_SECONDS ?= 600
EXAMPLES = $(patsubst examples/%.c,build/%,$(wildcard examples/*.c))

# Cargo cannot run a shell script there, and only Linux needs this one.
ifeq ($(OS),Windows_NT)
export RUSTC_WORKSPACE_WRAPPER =
endif

.PHONY: library install dist r-package demo examples test test-unit test-rust test-data test-c test-methods test-manual test-aarch64 soak fuzz lint \
  campaign bench bench-scaling docs gallery generate clean
.DELETE_ON_ERROR:

library: $(STATIC)

# Cargo knows what is out of date, and leaves the file alone if nothing is.
$(STATIC): FORCE
	$(CARGO) build --release --locked --target-dir target
FORCE:

install:
	$(CARGO) build --release --locked --target-dir "$(TARGET_DIR)" $(TARGET:%=--target %) $(CARGO_FLAGS)
	CC="$(CC)" sh packaging/install.sh "$(TARGET_DIR)/$(TARGET)/release" "$(DESTDIR)$(PREFIX)" $(TRIPLE)

dist: $(STATIC) build/venv
	CC="$(DIST_CC)" sh packaging/dist.sh $(TRIPLE)

r-package: | build
	sh packaging/r-package.sh

build:
	mkdir -p build

examples: $(EXAMPLES)

build/%: examples/%.c $(wildcard examples/*.h) include/kantor.h $(STATIC) | build
	$(COMPILE) $< $(LIBS) -o $@

demo: build/demo
	build/demo --output build/plan.svg

test: test-c test-methods test-unit

# The unit tests are light, and optimising the crate once more for them would take minutes.
test-unit:
	$(CARGO) test --locked --lib $(UNOPTIMISED)

test-rust:
	$(CARGO) test --locked --test api --test allocation -- --skip device::
	$(CARGO) test --locked --doc

test-data:
	$(if $(KANTOR_DATA),$(CARGO) test --locked --test api -- --skip device:: --ignored,@echo Skipped the real data: KANTOR_DATA is not set.)

build/counting.o: tests/counting.c | build
	$(COMPILE) -c $< -o $@

build/c/allocation: build/counting.o
build/c/allocation: LIBS += $(COUNTING)
build/fuzz/replay: tests/fuzz/targets.c
build/%: tests/%.c $(C_HEADERS) $(STATIC)
	@mkdir -p $(@D)
	$(COMPILE) $< $(LIBS) -o $@

# A level that the processor lacks runs as the best one that it has.
test-c: $(C_TESTS) $(EXAMPLES)
	set -e; for level in avx512 avx2 scalar; do \
	  for program in $(C_TESTS); do KANTOR_SIMD=$$level $$program; done; done
	sh tests/programs.sh
	$(if $(filter x86_64-%-linux-gnu,$(TRIPLE)),sh tests/inlining.sh target/release/libkantor.so)

test-methods: $(METHOD_TESTS) build/soak/soak build/fuzz/replay
	set -e; for program in $(METHOD_TESTS); do $$program; done
	build/soak/soak 5000
	build/fuzz/replay 5000 tests/fixtures/* $(wildcard tests/fuzz/found/*)

test-manual: build/venv build/python
	sh tests/manual/blocks.sh
	$(BENCH) tests/manual/pot.py

soak: build/soak/soak
	$< $(PROBLEMS)

# It needs cargo-fuzz. Stable Rust has no sanitizer, but overflows and assertions are checked.
fuzz:
	mkdir -p fuzz/corpus
	sed -n 's/^#define KANTOR_METHOD_.* "\(.*\)"/\1/p' include/kantor.h | while read -r name; do echo $$name > fuzz/corpus/$$name; done
	$(CARGO) fuzz run --sanitizer none targets fuzz/corpus tests/fixtures $(wildcard tests/fuzz/found) -- \
	  -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=20

# qemu-user has no cap on memory, and cannot start a thread after a fork. Only the soak reads its argument.
ON_ARM ?= c/clouds c/corners c/fixtures c/graphs c/models c/options c/results c/scale c/views \
  methods/costs methods/invariances methods/refusals soak/soak
ARM = aarch64-unknown-linux-gnu
QEMU = qemu-aarch64 -L /usr/aarch64-linux-gnu
test-aarch64: export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER = aarch64-linux-gnu-gcc
test-aarch64: export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER = $(QEMU)
test-aarch64: | build
	$(CARGO) test --locked --target $(ARM) --lib $(UNOPTIMISED) simd
	$(CARGO) build --release --locked --target $(ARM) --target-dir target
	set -e; for test in $(ON_ARM); do \
	  aarch64-linux-gnu-gcc -O2 -Iinclude tests/$$test.c target/$(ARM)/release/libkantor.a -lm -o build/on_arm; \
	  $(QEMU) build/on_arm 3000; done

build/venv: benches/requirements.txt | build
	$(PYTHON) -m venv --clear $@
	$@/bin/pip install --quiet --upgrade --requirement $<

lint: build/venv
	$(CARGO) fmt --check
	$(CARGO) clippy --locked --all-targets -- -D warnings
	cd fuzz && $(CARGO) fmt --check && $(CARGO) clippy --locked --no-default-features --target-dir ../target -- -D warnings
	$(COMPILE) $(STRICT) -fsyntax-only include/kantor.h examples/*.c benches/scaling.c tests/*.c \
	  $(filter-out tests/mpi/% tests/platforms/random.c,$(wildcard tests/*/*.c))
	$(CXX) -std=c++11 $(STRICT) -fsyntax-only -x c++ include/kantor.h
	build/venv/bin/ruff check
	build/venv/bin/ruff format --check benches examples tests/manual bindings/python --exclude _methods.pyi
	build/venv/bin/mypy

# The two variables would keep OpenBLAS from choosing its best kernel for the peers.
BENCH = env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE PYTHONPATH=benches:examples/train:build/python build/venv/bin/python

# It needs Rscript, with the package transport.
campaign: build/venv build/python
	build/venv/bin/pip install --quiet --upgrade ott-jax lapx regot
	$(BENCH) -m campaign $(ROWS)

bench: build/venv build/python build/recolour
	$(if $(SUITES),,$(CARGO) bench --locked --bench limits)
	$(BENCH) benches/compare.py $(SUITES)

bench-scaling: $(STATIC) | build
	$(COMPILE) benches/scaling.c $(LIBS) -o build/scaling
	build/scaling

gallery: build/venv build/python
	set -e; for program in $(filter-out %/drawing.py,$(wildcard examples/gallery/*.py)); do \
	  MPLBACKEND=agg $(BENCH) $$program; done

# The pages link to sources, which are copied beside them. A broken link or anchor is an error.
docs: build/venv
	rm -rf build/pages && mkdir build/pages
	cp -R README.md CHANGELOG.md CONTRIBUTING.md LICENSE-* docs examples include packaging tests build/pages
	build/venv/bin/mkdocs build --strict

include bindings/bindings.mk
include tests/compat/compat.mk
include tests/device/device.mk
include tests/memory/memory.mk
include tests/mpi/mpi.mk
include tests/platforms/platforms.mk
include examples/train/train.mk

generate:
	KANTOR_GENERATE=1 $(CARGO) test --lib $(UNOPTIMISED) generate

clean:
	rm -rf build target
