# The tests of the bindings. Each needs its toolchain on the PATH, and fails without it.

FC = gfortran
R ?= R
# Each of these runs the tests.
JULIA ?= julia
# A job in the background begins with SIGINT ignored, and R leaves it so.
INTERRUPTIBLE = env --default-signal=INT
# These two checks ask servers for the time and for CRAN's lists.
OFFLINE = _R_CHECK_SYSTEM_CLOCK_=false _R_CHECK_CRAN_INCOMING_REMOTE_=false
# conda-forge's R compiles every package with this flag.
test-r: export _R_CHECK_COMPILATION_FLAGS_KNOWN_ = -march=nocona
EIGEN ?= $(shell pkg-config --cflags-only-I eigen3)
COMPILE_CPP = $(CXX) $(CFLAGS) $(STRICT) -Iinclude $(EIGEN:-I%=-isystem %)
COMPILE_FORTRAN = $(FC) -std=f2008 $(CFLAGS) -Wall -Wextra -pedantic -Werror \
  -fcheck=recursion -ffree-line-length-100 -Jbuild
CPP_HEADERS = $(wildcard include/kantor* include/kantor/* bindings/cpp/*.hpp)
R_CC = $$($(R) CMD config CC) -Iinclude $$($(R) CMD config --cppflags | sed 's/-I/-isystem /g')
R_PACKAGE = build/kantor_$(shell sed -n 's/^Version: //p' bindings/r/DESCRIPTION).tar.gz

export KANTOR_WALK = $(abspath build/walk.txt)
test-r bench-bindings build/python: export KANTOR_ARCHIVE = $(abspath $(STATIC))
test-r bench-bindings lint-r: export R_LIBS = $(abspath build/kantor.Rcheck)

.PHONY: test-bindings test-cpp test-fortran test-julia test-r test-python test-install lint-r julia-library \
  bench-bindings bench-python

test-bindings: test-cpp test-fortran test-julia test-r test-python

build/walk.txt: tests/walk.c tests/c/check.h $(STATIC) | build
	$(COMPILE) $< $(LIBS) -o build/walk
	build/walk > $@

# The code blocks of a page of the manual, in the language that its name tells.
build/manual.%: docs/%.md | build
	sed -n '/^```$*$$/,/^```$$/{/^```/!p;}' $< > $@

build/cpp_solver: bindings/cpp/test_solver.cpp build/counting.o $(CPP_HEADERS) $(STATIC) | build
	$(COMPILE_CPP) -std=c++17 $< $(LIBS) $(COUNTING) -static-libstdc++ -o $@

build/cpp_views: bindings/cpp/test_views.cpp $(CPP_HEADERS) $(STATIC) | build
	$(COMPILE_CPP) -std=c++20 -O0 -fsanitize=address,undefined -fno-sanitize-recover $< $(LIBS) -o $@

build/cpp_manual: build/manual.cpp $(CPP_HEADERS) $(STATIC)
	$(COMPILE_CPP) -std=c++17 $< $(LIBS) -o $@

test-cpp: build/cpp_solver build/cpp_views build/cpp_manual build/walk.txt
	build/cpp_solver && build/cpp_views && build/cpp_manual

build/kantor_module.o: bindings/fortran/kantor.f90 | build
	$(COMPILE_FORTRAN) -c $< -o $@

test-fortran: build/kantor_module.o build/counting.o build/manual.fortran build/walk.txt
	$(COMPILE_FORTRAN) bindings/fortran/test.f90 $< $(LIBS) $(COUNTING) -o build/fortran_test
	$(COMPILE_FORTRAN) -ffree-form -x f95 build/manual.fortran -x none $< $(LIBS) -o build/fortran_manual
	build/fortran_test && build/fortran_manual

julia-library: $(STATIC)
	cp -u target/release/libkantor.so deps

build/jobs.julia: docs/julia_jobs.md | build
	. tests/manual/extract.sh && blocks $< julia > $@

test-julia: julia-library build/manual.julia build/jobs.julia build/walk.txt
	set -e; for julia in $(JULIA); do \
	  $$julia --project=. --threads=2 --depwarn=error bindings/julia/test/runtests.jl; \
	  (cd build && $$julia --project=.. --depwarn=error manual.julia && \
	    $$julia --project=.. --depwarn=error jobs.julia); done

test-r: build/manual.r build/walk.txt r-package
	$(OFFLINE) $(INTERRUPTIBLE) $(R) CMD check --as-cran --no-manual --output=build $(R_PACKAGE)
	tail -n 20 build/kantor.Rcheck/tests/testthat.Rout* && sh bindings/r/tools/clean.sh build/kantor.Rcheck/00check.log
	$(INTERRUPTIBLE) $(R) --no-echo -f bindings/r/tools/torture.R
	cd build && $(R) --no-echo -f manual.r

# It reads the package that test-r has installed.
lint-r:
	$(R_CC) $(STRICT) -fsyntax-only bindings/r/src/*.c benches/bindings/*.c
	LINTR_ERROR_ON_LINT=true $(R) --no-echo -e 'options(lintr.linter_file = normalizePath("bindings/r/.lintr")); for (folder in c("bindings/r", "benches")) print(lintr::lint_dir(folder, pattern = "[.](R|Rmd)$$"))'

# The package, for the tests, the benchmarks and the examples.
build/python: $(STATIC) $(wildcard bindings/python/*.* bindings/python/src/* bindings/python/kantor/*.py*) | build/venv
	rm -rf $@ bindings/python/build
	build/venv/bin/pip install --quiet --no-deps --target $@ ./bindings/python

test-python: build/train build/python build/manual.python build/walk.txt
	$(TRAIN) -m pytest -v bindings/python/tests
	cd build && MPLBACKEND=agg PYTHONPATH=python train/bin/python -W error::UserWarning manual.python
	build/train/bin/mypy bindings/python/kantor bindings/python/setup.py
	$(COMPILE) $(STRICT) -fsyntax-only bindings/python/src/*.c \
	  -isystem "$$($(TRAIN) -c 'import sysconfig; print(sysconfig.get_path("include"))')"

test-install:
	sh tests/install.sh

build/libdirect.so: benches/bindings/direct.c $(STATIC) | build
	$(COMPILE) -shared -fPIC $< $(LIBS) -o $@

bench-python: build/libdirect.so build/python
	$(BENCH) benches/python_calls.py

# It needs the package that test-r has installed, and the R package transport.
bench-bindings: build/kantor_module.o julia-library build/libdirect.so
	$(COMPILE) -c benches/bindings/direct.c -o build/direct.o
	$(COMPILE_CPP) -std=c++17 benches/bindings/call.cpp build/direct.o $(LIBS) -o build/cpp_call
	$(COMPILE_FORTRAN) benches/bindings/call.f90 $< build/direct.o $(LIBS) -o build/fortran_call
	$(R_CC) -O2 -shared -fPIC benches/bindings/direct_r.c $(LIBS) -o build/direct_r.so
	(build/cpp_call && build/fortran_call && $(R) --no-echo -f benches/bindings/call.R && \
	  $(firstword $(JULIA)) --project=. benches/bindings/call.jl) > build/calls.txt
	$(R) --no-echo -f benches/bindings/table.R < build/calls.txt
	$(R) --no-echo -f benches/bindings/small.R
