PYTHON ?= python3
VENV := .venv
PEER := .venv-peer
S3 := .venv-s3
AZURE := .venv-azure
CAPTURES := .captures
BIN := $(VENV)/bin
# Each of these is tested in an environment of its own, made from the dependency group of its name. The longest is first.
TOOLS := spark oldest-spark airflow oldest-airflow notebook dlt
CARGO_FUZZ := fuzz/target/tools/bin/cargo-fuzz
CARGO_MUTANTS := target/tools/bin/cargo-mutants
MUTANTS ?= --file "src/plan/**/*.rs"
FUZZ ?= $(basename $(notdir $(wildcard fuzz/src/bin/*.rs)))
FUZZ_SECONDS ?= 600
VALGRIND := valgrind --quiet --error-exitcode=1 --leak-check=full --show-leak-kinds=definite --errors-for-leak-kinds=definite

# Files that tests/protocol reads, and that cannot be part of the repository. Without them its tests are skipped.
export ERPL_CAPTURES ?= $(abspath $(firstword $(wildcard ../shared/sap/captures $(CAPTURES))))
export ERPL_RECORDINGS ?= $(abspath $(wildcard ../shared/sap/recordings))
# The dependencies are those of `make build`. Less optimization of erpl itself saves more time than it costs.
CARGO_TEST := cargo test --release --locked --config profile.release.package.erpl.opt-level=1

WITH_CAPTURES = $(if $(ERPL_CAPTURES),-- --include-ignored $(if $(ERPL_RECORDINGS),,--skip recordings::))
# A Rust of its own, with the standard libraries of the other systems.
CROSS := .venv-cross
CROSS_RUST := 1.94.0
LINT_TARGETS := x86_64-pc-windows-msvc aarch64-apple-darwin
ARM := aarch64-unknown-linux-gnu
CROSS_ENV := PATH="$(abspath $(CROSS))/bin:$$PATH" CARGO_TARGET_DIR=target/cross

export DATAZOO_DISABLE_TELEMETRY := 1
export RUNTIME__DLTHUB_TELEMETRY := false
# The tools' modules are compiled at their first import, and only once.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-all test-isolated test-oldest test-sources test-platforms test-arm bench fuzz mutants soak valgrind lint lint-workflow build captures kerberos

demo: build
	$(BIN)/erpl demo

test: $(VENV)/.dev build
	$(CARGO_TEST) $(WITH_CAPTURES)
	$(if $(ERPL_CAPTURES),$(if $(ERPL_RECORDINGS),,$(CARGO_TEST) --test protocol -- recordings::))
	$(BIN)/pytest -m "not heavy" --numprocesses 2

test-all: $(S3)/bin/weed $(AZURE)/.ready $(PEER)/.ready kerberos test
	$(BIN)/pytest -m heavy --ignore tests/sync --numprocesses 3 --dist worksteal
	$(BIN)/pytest -m heavy tests/sync --numprocesses 2
	$(MAKE) --no-print-directory --assume-old build test-isolated
	$(MAKE) --no-print-directory --jobs 2 --output-sync --assume-old build $(TOOLS:%=test-with-%)
	$(MAKE) --no-print-directory --assume-old build test-oldest

# SAP's SDK as a server listens on every address, so these get a network namespace of their own.
test-isolated: kerberos $(PEER)/.ready $(VENV)/.dev build
	unshare --map-root-user --net sh -c 'ip link set lo up && $(BIN)/pytest tests/isolated'

test-with-%: .venv-%/.ready build
	.venv-$*/bin/pytest tests/environments/test_$(*:oldest-%=%).py

# erpl's metadata brings its pytest plugin along.
test-oldest: .venv-oldest/.ready build
	cp -r $(VENV)/lib/*/site-packages/erpl_arrow-*.dist-info .venv-oldest/lib/*/site-packages
	.venv-oldest/bin/pytest -m "not heavy" --numprocesses 2

test-sources: $(VENV)/.dev build
	$(BIN)/pytest tests/environments/test_sources.py

test-platforms: $(LINT_TARGETS:%=lint-for-%) test-arm

# Clippy links nothing, so stand-ins will do for the other system's C compiler and archiver.
lint-for-%: $(CROSS)/bin/cargo
	$(CROSS_ENV) env CC_$*=true AR_$*=$(abspath .ci/empty-archive) PYO3_NO_PYTHON=1 \
		cargo clippy --locked --target $* --all-targets --all-features -- -D warnings

# The tests spend their time in erpl's own code, so the dependencies are not optimized.
test-arm: $(CROSS)/bin/cargo
	@.ci/install qemu-aarch64:qemu-user aarch64-linux-gnu-gcc:gcc-aarch64-linux-gnu,libc6-dev-arm64-cross
	$(CROSS_ENV) $(CARGO_TEST) --target $(ARM) --config 'profile.release.package."*".opt-level=0' \
		--config 'target.$(ARM).linker="aarch64-linux-gnu-gcc"' \
		--config 'target.$(ARM).runner="qemu-aarch64 -L /usr/aarch64-linux-gnu"' $(WITH_CAPTURES)

bench: kerberos $(PEER)/.ready $(VENV)/.dev build
	$(BIN)/python -m benchmarks $(BENCH)

fuzz: $(FUZZ:%=fuzz-%)

# RUSTC_BOOTSTRAP lets a stable compiler use AddressSanitizer.
fuzz-%: $(CARGO_FUZZ)
	cd fuzz && RUSTC_BOOTSTRAP=1 $(abspath $<) run $* --debug-assertions --codegen-units 16 \
		--features libfuzzer-sys/link_libfuzzer -- -max_total_time=$(FUZZ_SECONDS) -timeout=60 -print_final_stats=1

# It changes the files in place, which saves a build of all dependencies. Do not edit them meanwhile.
mutants: $(CARGO_MUTANTS)
	CARGO_PROFILE_RELEASE_INCREMENTAL=true $(CARGO_MUTANTS) mutants $(MUTANTS) --in-place --output target --profile release \
		--cargo-arg=--test=planner --cargo-arg=--config=profile.release.package.erpl.opt-level=1

soak: $(PEER)/.ready $(VENV)/.dev build
	cd tests && $(abspath $(BIN))/python -m soak $(SOAK)

valgrind: $(PEER)/.ready $(VENV)/.dev build
	cargo test --release --locked --lib --config 'target."cfg(all())".runner="$(VALGRIND)"' -- decode:: wire::lzh::
	PYTHONPATH=tests PYTHONMALLOC=malloc $(VALGRIND) --suppressions=tests/valgrind/others.supp \
		$(BIN)/python tests/valgrind/through_the_sdk.py

lint: $(VENV)/.dev
	cargo fmt --all --check
	cargo clippy --release --locked --workspace --all-targets --all-features -- -D warnings
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 python

lint-workflow: .venv-actionlint/bin/actionlint
	$< .github/workflows/*.yml

build: $(VENV)/.build
	VIRTUAL_ENV=$(abspath $(VENV)) $(BIN)/maturin develop --release --locked >/dev/null

# $(call environment,folder,dependency group,options for pip)
define environment
	@echo "Installing the group $(2) into $(1)"
	@test -x $(1)/bin/python || $(PYTHON) -m venv $(1)
	@$(1)/bin/python -m pip install --quiet "pip>=25.1"
	@$(1)/bin/python -m pip install --quiet --group $(2) $(3)
	@touch $@
endef

$(VENV)/.build: pyproject.toml
	$(call environment,$(VENV),build)

$(VENV)/.dev: $(VENV)/.build
	$(call environment,$(VENV),dev)

$(PEER)/.ready: pyproject.toml
	$(call environment,$(PEER),peer)

# uv installs these in seconds, and links the files that they share. A path file lends them the package that
# `make build` has compiled in place.
.PRECIOUS: .venv-%/.ready
.venv-%/.ready: pyproject.toml $(VENV)/.dev
	@echo "Installing the group $* into .venv-$*"
	@$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-$*
	@$(BIN)/uv pip install --quiet --python .venv-$* --group $*
	@echo $(abspath python) > "$$(echo .venv-$*/lib/*/site-packages)/erpl.pth"
	@touch $@

# The saprfclib project publishes the captures in its source distribution, under the Mozilla Public License 2.0.
captures: $(CAPTURES)

$(CAPTURES): | $(VENV)/.build
	rm -rf $@.partial
	$(BIN)/python -m pip download --quiet --no-deps --no-binary saprfclib --ignore-requires-python \
		--require-hashes --requirement tests/protocol/captures.txt --dest $@.partial
	cd $@.partial && tar -xzf saprfclib-*.tar.gz && mv saprfclib-*/tests/golden/*/*.bin . && rm -r saprfclib-*
	mv $@.partial $@

.venv-actionlint/bin/actionlint:
	micromamba create --quiet --yes --prefix $(abspath .venv-actionlint) --override-channels -c conda-forge actionlint

$(CROSS)/bin/cargo:
	micromamba create --quiet --yes --prefix $(abspath $(CROSS)) --override-channels --channel conda-forge \
		$(patsubst %,"%=$(CROSS_RUST)",rust $(addprefix rust-std-,$(LINT_TARGETS) $(ARM)))

$(CARGO_MUTANTS):
	cargo install cargo-mutants --locked --debug --root target/tools

$(CARGO_FUZZ):
	cargo install cargo-fuzz --locked --debug --root fuzz/target/tools

# The tests of SNC start a realm on loopback. Without these programs they are skipped, or in CI, fail.
kerberos:
	@! command -v apt-get >/dev/null || \
		.ci/install krb5kdc:krb5-kdc kadmin.local:krb5-admin-server kinit:krb5-user ip:iproute2

# SeaweedFS serves as S3. Without micromamba its tests are skipped, or in CI, fail.
$(S3)/bin/weed:
	! command -v micromamba >/dev/null || \
		micromamba create --quiet --yes --prefix $(abspath $(S3)) --override-channels --channel conda-forge "seaweedfs=4.18"

# Azurite serves as Azure. Without npm its tests are skipped, or in CI, fail.
$(AZURE)/.ready: tests/azurite-npm/package.json tests/azurite-npm/package-lock.json
	mkdir -p $(AZURE) && cp $^ $(AZURE)
	! command -v npm >/dev/null || \
		{ npm ci --prefix $(AZURE) --ignore-scripts --no-audit --no-fund --no-update-notifier --loglevel=error && touch $@; }
