# A tag such as v0.1.0 drafts a release with an archive and a wheel for each platform.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  installs:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: grep --fixed-strings --line-regexp "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: pipx install maturin && pipx install pre-commit
      - run: tests/tests/distribution/check-installs.sh

  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15, target: x86_64-apple-darwin }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
      AWS_LC_SYS_PREBUILT_NASM: "1"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --out dist
      - name: Pack the program, with its second name as a kubectl plugin
        run: |
          name="seaworthy-$TARGET"
          mkdir "$name" archives
          cp LICENSE README.md "$name"
          cp dist/*.whl archives
          if [[ $TARGET == *windows* ]]; then
            cp "target/$TARGET/release/seaworthy.exe" "$name"
            cp "$name/seaworthy.exe" "$name/kubectl-seaworthy.exe"
            7z a "archives/$name.zip" "$name"
          else
            cp "target/$TARGET/release/seaworthy" "$name"
            ln -s seaworthy "$name/kubectl-seaworthy"
            tar czf "archives/$name.tar.gz" "$name"
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: archives/*
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: [installs, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: |
          sha256sum seaworthy-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --generate-notes seaworthy-* SHA256SUMS
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
