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
      - uses: dart-lang/setup-dart@v1
        with:
          sdk: 3.12.1
      - run: .ci/run
        env:
          # Ubuntu's own Chromium is a snap.
          CHROMIUM: /usr/bin/google-chrome
      - run: scripts/interop device
      - run: scripts/interop ai

  systems:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && rustup default stable
      - uses: Swatinem/rust-cache@v2
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: scripts/test --no-fail-fast
      - run: cargo build --locked --lib --bins --examples
      - run: CHATTREE_BUILD_DIR=$PWD/target/debug pip install ./bindings/python
      - run: python bindings/python/tests/smoke.py

  packages:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - run: cargo check --locked -p chattree-host -p chattree-home -p chattree-server -p chattree-c --no-default-features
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
    needs: [test, systems, packages, api]
    strategy:
      matrix:
        include:
          # The older image, so that the binaries run on an older glibc too.
          - { os: ubuntu-22.04, system: linux-x86_64, files: chattree libchattree_c.so }
          - { os: ubuntu-22.04-arm, system: linux-aarch64, files: chattree libchattree_c.so }
          - { os: macos-15, system: macos-aarch64, files: chattree libchattree_c.dylib }
          - { os: windows-2025, system: windows-x86_64, files: chattree.exe chattree_c.dll chattree_c.dll.lib }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && rustup default stable
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: cargo build --locked --release -p chattree -p chattree-c
      - run: target/release/chattree run examples/hello World
      - run: |
          cp LICENSE bindings/c/include/chattree.h target/release
          tar -czf "chattree-$GITHUB_REF_NAME-${{ matrix.system }}.tar.gz" -C target/release LICENSE chattree.h ${{ matrix.files }}
      - run: pip wheel ./bindings/python
      # pip takes a Linux wheel from an index only with a manylinux tag.
      - if: runner.os == 'Linux'
        run: pip install auditwheel patchelf && auditwheel repair --wheel-dir . chattree-*-linux_*.whl && rm chattree-*-linux_*.whl
      - run: pip install chattree-*.whl && python bindings/python/tests/smoke.py
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: |
            chattree-*.tar.gz
            chattree-*.whl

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
      - run: gh release create "$GITHUB_REF_NAME" chattree-*.tar.gz chattree-*.whl ./*.chattree-plugin --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
