name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  rust:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile minimal --component clippy --no-self-update
      - run: cargo clippy --workspace --all-targets --locked -- -D warnings
      - run: cargo test --workspace --locked
      - name: Play the demo, then start, install, check and uninstall
        env:
          CAM_DATA_DIR: ${{ runner.temp }}/cam
          CODEX_HOME: ${{ runner.temp }}/codex
          CLAUDE_CONFIG_DIR: ${{ runner.temp }}/claude
        run: |
          cargo run --locked -- demo
          cargo run --locked -- install codex claude
          cargo run --locked -- doctor --offline
          cargo run --locked -- uninstall --purge --yes

  workflows:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/check-workflows

  # The test kit needs a Unix shell and process groups.
  agents:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: rustup toolchain install stable --profile minimal --component clippy,rustfmt --no-self-update
      - if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes fonts-noto-cjk libglib2.0-bin poppler-utils
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          scripts/test
      - if: runner.os == 'macOS'
        run: |
          scripts/test build
          scripts/node-test tests/{main-job,run,install,packaging}.test.mjs
