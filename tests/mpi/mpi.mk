# The tests under MPI. They need its compilers and mpiexec, and fail without them.

MPICC ?= mpicc
MPICXX ?= mpicxx
MPIFC ?= mpifort
MPIEXEC ?= mpiexec
MPI_BUILD ?= build/mpi
MPI_RANKS ?= 1 2 3 4
MPI_HEADERS = include/kantor_mpi.h include/kantor.h
# The macros keep out the C++ headers that MPI has withdrawn.
MPI_FLAGS = $(CFLAGS) $(STRICT) -Iinclude -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX

# For Open MPI: as any user, on more ranks than cores, and through shared memory alone.
test-mpi bench-mpi: export OMPI_ALLOW_RUN_AS_ROOT = 1
test-mpi bench-mpi: export OMPI_ALLOW_RUN_AS_ROOT_CONFIRM = 1
test-mpi bench-mpi: export OMPI_MCA_rmaps_base_oversubscribe = 1
test-mpi bench-mpi: export OMPI_MCA_btl = self,vader
test-mpi bench-mpi: export OMPI_MCA_mpi_yield_when_idle = 1

.PHONY: test-mpi bench-mpi

$(MPI_BUILD):
	mkdir -p $@

$(MPI_BUILD)/ranks: tests/mpi/ranks.c tests/c/check.h $(MPI_HEADERS) $(STATIC) | $(MPI_BUILD)
	$(MPICC) -std=c99 $(MPI_FLAGS) $< $(LIBS) -Wl,--wrap=malloc,--wrap=calloc -o $@

$(MPI_BUILD)/%: examples/mpi/%.c $(wildcard examples/*.h) $(MPI_HEADERS) $(STATIC) | $(MPI_BUILD)
	$(MPICC) -std=c99 $(MPI_FLAGS) $< $(LIBS) -o $@

$(MPI_BUILD)/manual: build/manual.mpi $(MPI_HEADERS) $(STATIC) | $(MPI_BUILD)
	$(MPICC) -std=c99 $(MPI_FLAGS) -x c $< -x none $(LIBS) -o $@

$(MPI_BUILD)/bench: benches/ranks.c $(MPI_HEADERS) $(STATIC) | $(MPI_BUILD)
	$(MPICC) -std=c99 $(MPI_FLAGS) $< $(LIBS) -o $@

$(MPI_BUILD)/ranks_cpp: tests/mpi/ranks.cpp $(CPP_HEADERS) $(STATIC) | $(MPI_BUILD)
	$(MPICXX) -std=c++17 $(MPI_FLAGS) $< $(LIBS) -o $@

$(MPI_BUILD)/ranks_fortran: tests/mpi/ranks.f90 $(wildcard bindings/fortran/kantor*) $(STATIC) | $(MPI_BUILD)
	$(MPICC) -std=c99 $(MPI_FLAGS) -c bindings/fortran/kantor_mpi_handle.c -o $@.o
	$(MPIFC) -Wall -Werror -J$(MPI_BUILD) bindings/fortran/kantor.f90 bindings/fortran/kantor_mpi.f90 $< $@.o $(LIBS) -o $@

build/manual.mpi: docs/mpi.md | build
	sed -n '/^```c$$/,/^```$$/{/^```/!p;}' $< > $@

test-mpi: $(addprefix $(MPI_BUILD)/,ranks ranks_cpp ranks_fortran manual particles adapt bench)
	sh tests/mpi/run.sh "$(MPIEXEC)" $(MPI_BUILD) $(MPI_RANKS)

bench-mpi: $(MPI_BUILD)/bench build/venv
	build/venv/bin/python benches/ranks.py $< $(MPIEXEC)
