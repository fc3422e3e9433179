# shellcheck shell=sh
# Installs the Debian packages that are missing.
debian() {
    dpkg -s "$@" >/dev/null 2>&1 && return
    sudo=$([ "$(id -u)" = 0 ] || echo sudo)
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@"
}
