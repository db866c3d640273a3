name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  # Every step of .ci/run that needs nothing beside the checkout. A release runs `installs`.
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      # .ci/tools installs Debian's packages, and the API check reads this Rust's rustdoc format.
      image: rust:1.95-bookworm
      options: --init --shm-size=1g
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: rustup component add clippy rustfmt
      - uses: Swatinem/rust-cache@v2
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: .tools
          key: tools-bookworm-${{ hashFiles('.ci/tools') }}
      - run: .ci/run lints api rust tools

  # The whole workspace must compile here. The webhook ships only for Linux, so its tests stay there.
  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      AWS_LC_SYS_PREBUILT_NASM: "1"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal
      - run: rustup default 1.95
      - uses: Swatinem/rust-cache@v2
      - run: cargo build --locked --workspace --all-targets
      - run: cargo test --locked --no-fail-fast --workspace --exclude seaworthy-webhook --exclude seaworthy-tests
      - run: cargo test --locked --workspace --test command_lines

  action:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./
        with:
          paths: examples
          fail-on: never
          sarif-file: seaworthy.sarif
          args: --min-severity=note
      - run: jq --exit-status '.runs[0].results | length > 0' seaworthy.sarif
