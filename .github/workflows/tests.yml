name: tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  everything:
    strategy:
      fail-fast: false
      matrix:
        target: [test, test-lowest, test-wheels]
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make ${{ matrix.target }}

  # The rest of the suite sends signals, forks and builds a simulated GPU, so it needs x86-64 Linux.
  systems:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-15-intel, windows-latest]
        python: ["3.11", "3.12", "3.13", "3.14"]
        exclude:
          - { os: macos-15-intel, python: "3.14" } # llvmlite has no wheel
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install --editable ".[demo,onnx,science,vision]" pandas pytest pytest-xdist
      - run: >-
          python -m pytest -q -n auto
          tests/platforms tests/backends tests/core tests/ops tests/optim tests/data tests/formats tests/train
