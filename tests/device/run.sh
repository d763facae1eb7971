#!/bin/sh
# The tests of OpenCL's first device. Run it from the root, by `make test-device`.
set -eu
export KANTOR_DEVICE=opencl
faults=build/device/faults
if ! $faults present; then
  echo "Skipped the tests of devices: OpenCL finds none. Debian's pocl-opencl-icd makes one of the processor."
  [ "${CI:-}" != true ]
  exit
fi

# An empty file hides a library, and an empty folder the drivers.
hidden=$(mktemp -d)
trap 'rm -rf "$hidden"' EXIT
OCL_ICD_VENDORS=$hidden $faults no_device
touch "$hidden/libOpenCL.so.1"
LD_LIBRARY_PATH=$hidden $faults no_runtime
OPENCL_DYLIB_PATH=build/device/libfaulty.so $faults faulty
OPENCL_DYLIB_PATH=build/device/libfaulty.so KANTOR_FAULT=single $faults single
$faults "$KANTOR_DEVICE"
"$@"
build/soak/soak "${DEVICE_PROBLEMS:-300}"
