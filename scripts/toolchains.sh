# shellcheck shell=sh
# Puts Go or Dart on the PATH, from conda-forge unless the machine has it. Source this at the repository's root.
toolchains=$PWD/target/toolchains

use_go() {
    # Go has had the wasip1 target since 1.21.
    go tool dist list 2>/dev/null | grep -qx wasip1/wasm && return
    [ -d "$toolchains/go" ] || micromamba create -q -y -p "$toolchains/go" -c conda-forge go-nocgo=1.26.3
    PATH=$toolchains/go/bin:$PATH
}

use_dart() {
    command -v dart >/dev/null && return
    [ -d "$toolchains/dart" ] || micromamba create -q -y -p "$toolchains/dart" -c conda-forge dart-sdk=3.12.1
    # The analyzer needs this file, which the package lacks.
    echo 3.12.1 >"$toolchains/dart/version"
    PATH=$toolchains/dart/bin:$PATH
}
