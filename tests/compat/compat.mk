# The promises to programs and files of earlier releases.

INTERFACE = tests/compat/interface.txt
# The last release.
RELEASED ?= ec37713
RUSTDOC_JSON = RUSTC_BOOTSTRAP=1 $(CARGO) rustdoc --quiet --locked --lib --target-dir $(CURDIR)/build/api -- \
  -Z unstable-options --output-format json --document-private-items --document-hidden-items --cap-lints allow

.PHONY: test-compat test-compat-c test-compat-rust interface

test-compat: test-compat-c test-compat-rust

build/describe: tests/compat/describe.c $(C_HEADERS) $(STATIC) | build
	$(COMPILE) $< $(LIBS) -o $@

build/interface.txt: build/describe tests/compat/list.sh bindings/r/NAMESPACE
	sh tests/compat/list.sh > $@

interface: build/interface.txt
	cp $< $(INTERFACE)

build/released: FORCE | build
	rm -rf $@ && mkdir $@
	git archive $(RELEASED) | tar -x --touch -C $@

# After a change of the interface, `make interface` rewrites the list.
test-compat-c: build/interface.txt build/c/fixtures build/released
	diff $(INTERFACE) $<
	LC_ALL=C comm -23 build/released/$(INTERFACE) $< | sh tests/compat/dropped.sh
	. tests/manual/extract.sh && blocks build/released/README.md c 1 > build/released.c
	$(CC) -std=c99 -Ibuild/released/include build/released.c -Ltarget/release -lkantor -o build/released_example
	LD_LIBRARY_PATH=target/release build/released_example | grep 'value 1.25'
	build/c/fixtures

test-compat-rust: build/released
	cd build/released && $(RUSTDOC_JSON)
	mv build/api/doc/kantor.json build/released.json
	$(RUSTDOC_JSON)
	$(CARGO) semver-checks --release-type minor --baseline-rustdoc build/released.json --current-rustdoc build/api/doc/kantor.json
