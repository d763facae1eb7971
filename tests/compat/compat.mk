# The promises to programs and files of earlier releases.

INTERFACE = tests/compat/interface.txt
# The Rust API must hold all that it had when that list began. Move this up when the API grows.
RELEASED ?= $(shell git log --diff-filter=A --format=%H -- $(INTERFACE))
RUSTDOC_JSON = RUSTC_BOOTSTRAP=1 $(CARGO) rustdoc --quiet --locked --lib --target-dir $(CURDIR)/build/api -- \
  -Z unstable-options --output-format json --document-private-items --document-hidden-items --cap-lints allow

.PHONY: test-compat test-compat-c test-compat-rust grow-interface

test-compat: test-compat-c test-compat-rust

build/describe: tests/compat/describe.c $(C_HEADERS) $(STATIC) | build
	$(COMPILE) $< $(LIBS) -o $@

build/interface.txt: build/describe tests/compat/list.sh bindings/r/NAMESPACE
	sh tests/compat/list.sh > $@

grow-interface: build/interface.txt
	LC_ALL=C sort -u $< $(INTERFACE) -o $(INTERFACE)

# A line with < is a broken promise, and one with > is new: `make grow-interface` adds it.
test-compat-c: build/interface.txt build/c/fixtures
	diff $(INTERFACE) $<
	git log --format= --patch -- $(INTERFACE) > build/interface.history
	! grep '^-[^-]' build/interface.history
	$(CC) -std=c99 -Itests/compat/first tests/compat/first/example.c -Ltarget/release -lkantor -o build/first
	LD_LIBRARY_PATH=target/release build/first | grep 'value 1.25'
	build/c/fixtures

test-compat-rust: | build
	rm -rf build/released && mkdir build/released
	git archive $(RELEASED) | tar -x --touch -C build/released
	cd build/released && $(RUSTDOC_JSON)
	mv build/api/doc/kantor.json build/released.json
	$(RUSTDOC_JSON)
	$(CARGO) semver-checks --release-type minor --baseline-rustdoc build/released.json --current-rustdoc build/api/doc/kantor.json
