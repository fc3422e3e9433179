# shellcheck shell=sh
# Gets what the plugins in plugins/ are built with. CHATTREE names the command, if it is not on PATH.

CHATTREE=${CHATTREE:-chattree}
if ! command -v "$CHATTREE" >/dev/null; then
    echo "There is no $CHATTREE command. Run: cargo install --locked --path cli" >&2
    exit 1
fi

# Readies the folder of the plugin with this name for `chattree build`.
prepare() {
    if [ -f "plugins/$1/Cargo.toml" ]; then
        . scripts/guest-toolchain.sh
        if [ -n "${CHATTREE_GUEST_TOOLCHAIN:-}" ]; then
            # conda-forge's Rust would otherwise look for conda-forge's C compiler.
            export PATH="$CHATTREE_GUEST_TOOLCHAIN/bin:$PATH" CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=cc
        fi
    else
        python3 -m venv "plugins/$1/.venv" &&
            "plugins/$1/.venv/bin/pip" install -q --disable-pip-version-check -r "plugins/$1/requirements.txt" &&
            "$CHATTREE" create sdk "plugins/$1" >/dev/null
    fi
}
