# The tests and the benchmark of a device. DEVICE is opencl or cuda.

DEVICE ?= opencl
.PHONY: test-device bench-device

build/device/faults: build/counting.o
build/device/faults: LIBS += $(COUNTING)

build/device/libfaulty.so: tests/device/faulty.c
	@mkdir -p $(@D)
	$(COMPILE) -shared -fPIC $< -Wl,--no-as-needed,-l:libOpenCL.so.1 -ldl -o $@

test-device: build/device/faults build/device/libfaulty.so build/soak/soak
	KANTOR_DEVICE=$(DEVICE) sh tests/device/run.sh $(CARGO) test --locked --test api device::

# On an NVIDIA GPU, the peers run if build/venv has torch, ott-jax and flash-sinkhorn.
bench-device: build/venv $(STATIC)
	$(BENCH) benches/device.py $(DEVICE) $(SUITES) $(SIZES)
