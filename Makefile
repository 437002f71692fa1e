PYTHON ?= python3
VENV := .venv
PEER := .venv-peer
S3 := .venv-s3
AZURE := .venv-azure
CAPTURES := .captures
BIN := $(VENV)/bin
# Each of these is tested in an environment of its own, made from the dependency group of its name.
TOOLS := spark airflow notebook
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

export DATAZOO_DISABLE_TELEMETRY := 1
# The tools' modules are compiled at their first import, and only once.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-all test-sources bench fuzz mutants soak valgrind lint lint-workflow build captures

demo: build
	$(BIN)/erpl demo

test: $(VENV)/.dev build
	$(CARGO_TEST) $(if $(ERPL_CAPTURES),-- --include-ignored $(if $(ERPL_RECORDINGS),,--skip recordings::))
	$(if $(ERPL_CAPTURES),$(if $(ERPL_RECORDINGS),,$(CARGO_TEST) --test protocol -- recordings::))
	$(BIN)/pytest -m "not heavy" --numprocesses 2

test-all: $(S3)/bin/weed $(AZURE)/.ready $(PEER)/.ready $(TOOLS:%=.venv-%/.ready) test
	$(BIN)/pytest -m heavy --ignore tests/sync
	$(BIN)/pytest -m heavy tests/sync --numprocesses 2
	for tool in $(TOOLS); do .venv-$$tool/bin/pytest tests/environments/test_$$tool.py || exit; done

test-sources: $(VENV)/.dev build
	$(BIN)/pytest tests/environments/test_sources.py

bench: $(PEER)/.ready $(VENV)/.dev build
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

# A path file lends them the package that `make build` has compiled in place.
.venv-%/.ready: pyproject.toml
	$(call environment,.venv-$*,$*,--no-compile)
	@echo $(abspath python) > "$$(echo .venv-$*/lib/*/site-packages)/erpl.pth"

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

$(CARGO_MUTANTS):
	cargo install cargo-mutants --locked --debug --root target/tools

$(CARGO_FUZZ):
	cargo install cargo-fuzz --locked --debug --root fuzz/target/tools

# SeaweedFS serves as S3. Without micromamba its tests are skipped, or in CI, fail.
$(S3)/bin/weed:
	! command -v micromamba >/dev/null || \
		micromamba create --quiet --yes --prefix $(abspath $(S3)) --override-channels --channel conda-forge "seaweedfs=4.18"

# Azurite serves as Azure. Without npm its tests are skipped, or in CI, fail.
$(AZURE)/.ready: tests/azurite-npm/package.json tests/azurite-npm/package-lock.json
	mkdir -p $(AZURE) && cp $^ $(AZURE)
	! command -v npm >/dev/null || \
		{ npm ci --prefix $(AZURE) --ignore-scripts --no-audit --no-fund --no-update-notifier --loglevel=error && touch $@; }
