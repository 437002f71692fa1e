name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.ref_type != 'tag' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # Spark 3.5 runs on no later Java.
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "17"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          generate-run-shell: false
      - uses: Swatinem/rust-cache@v2
      # Ubuntu keeps its users from making the network namespace of `make test-isolated`.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
      - run: make test-sources

  # Each system builds its wheel, and runs the quick tests on that very wheel.
  wheel:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - uses: PyO3/maturin-action@v1
        with:
          # On Linux this runs in a container, whose files the later steps could not overwrite.
          args: --release --locked --strip --out dist --target-dir target-wheel
          manylinux: "2_28"
      - name: Run the demo with the wheel alone
        run: |
          python -m pip install --upgrade pip
          python -m pip install dist/*.whl
          erpl demo --max-rows 100000
          erpl read T000 --url demo:// | grep 東京
      - name: Run the quick Python tests
        env:
          # For the tests' own files and pipes.
          PYTHONUTF8: "1"
        run: |
          python -m pip install --group quick
          python -m pytest -m "not heavy" --numprocesses 2
      - name: Run the Rust tests
        if: ${{ !cancelled() }}
        run: cargo test --release --locked --config profile.release.package.erpl.opt-level=1
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}
          path: dist

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist

  publish:
    if: github.ref_type == 'tag'
    needs: [test, wheel, sdist]
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      # PyPI trusts this job by its identity, so the repository holds no token.
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - name: Check that the tag names the version that was built
        run: test -f "dist/erpl_arrow-${GITHUB_REF_NAME#v}.tar.gz"
      - uses: pypa/gh-action-pypi-publish@release/v1
