# A tag such as v0.1.0 makes a draft release: an archive for each system, the install scripts and their checksums.
name: Release

on:
  push:
    tags: ['v*']

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { name: x86_64-linux, os: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { name: aarch64-linux, os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { name: x86_64-macos, os: macos-15-intel, target: x86_64-apple-darwin }
          - { name: aarch64-macos, os: macos-15, target: aarch64-apple-darwin }
          - { name: x86_64-windows, os: windows-2025, target: x86_64-pc-windows-msvc, suffix: .exe }
          - { name: aarch64-windows, os: windows-11-arm, target: aarch64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.os }}
    env:
      PROGRAM: target/${{ matrix.target }}/release/cam${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v4
      - name: Check that plugins/cam/repository.txt names this repository
        run: grep -qxF "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" plugins/cam/repository.txt
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes musl-tools
      - run: rustup toolchain install stable --profile minimal --target ${{ matrix.target }} --no-self-update
      - run: cargo build --release --locked --target ${{ matrix.target }}
      - name: Check the version against the tag, and play the demo
        run: test "$("$PROGRAM" --version)" = "cam ${GITHUB_REF_NAME#v}" && "$PROGRAM" demo
      - name: Check that the program needs no Visual C++ runtime
        if: runner.os == 'Windows'
        run: if grep -qai vcruntime140.dll "$PROGRAM"; then exit 1; fi
      - run: scripts/package archive dist "$PROGRAM" ${{ matrix.name }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: scripts/package finish dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
