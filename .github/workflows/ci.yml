name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && rustup default stable && rustup component add clippy rustfmt
      - uses: Swatinem/rust-cache@v2
      - uses: oras-project/setup-oras@v1
      - run: .ci/run
        env:
          # Ubuntu's own Chromium is a snap.
          CHROMIUM: /usr/bin/google-chrome
      - run: scripts/interop device
      - run: scripts/interop ai

  packages:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - run: cargo check --locked -p chattree-host -p chattree-home -p chattree-server --no-default-features
      - run: scripts/check-packages
      - uses: EmbarkStudios/cargo-deny-action@v2

  api:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          # The script reads the last release from the history.
          fetch-depth: 0
      # The pinned cargo-semver-checks must know this Rust's rustdoc format.
      - run: rustup default 1.95
      - run: scripts/check-api

  binaries:
    if: startsWith(github.ref, 'refs/tags/')
    needs: [test, packages, api]
    strategy:
      matrix:
        # The older image, so that the binaries run on an older glibc too.
        os: [ubuntu-22.04, ubuntu-22.04-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && rustup default stable
      - run: cargo build --locked --release
      - run: target/release/chattree run examples/hello World
      - run: tar -czf "chattree-$GITHUB_REF_NAME-linux-$(uname -m).tar.gz" LICENSE -C target/release chattree
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: chattree-*.tar.gz

  plugins:
    needs: binaries
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: ubuntu-22.04
      - run: tar -xzf chattree-*.tar.gz chattree && rustup update stable && rustup default stable
      # Without that secret, the packages are unsigned.
      - run: |
          if [ -n "$KEY" ]; then
            (umask 077 && printf '%s\n' "$KEY" >"$RUNNER_TEMP/key")
            set -- --sign "$RUNNER_TEMP/key"
          fi
          CHATTREE=./chattree scripts/package-plugins packages "$@"
        env:
          KEY: ${{ secrets.PLUGIN_SIGNING_KEY }}
      - uses: actions/upload-artifact@v4
        with:
          name: plugins
          path: packages/*.chattree-plugin

  release:
    needs: [binaries, plugins]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" chattree-*.tar.gz ./*.chattree-plugin --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
