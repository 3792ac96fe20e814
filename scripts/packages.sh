# shellcheck shell=bash disable=SC2034 # the lists are for the scripts that source this
# The Debian 12 packages that Gridhelm needs, and a way to install those that are missing.

run_packages=(
    gcc libc6-dev meson ninja-build pkgconf gettext appstream
    # These three also hold the static libraries for the agent and the commands.
    libglib2.0-dev libpcre2-dev libjansson-dev
    libsqlite3-dev libssh-dev openssh-client
    libopenmpi-dev openmpi-bin libgsl-dev
    libgtk-4-dev libadwaita-1-dev libnotify-dev libgtksourceview-5-dev
    adwaita-icon-theme librsvg2-common fonts-cantarell
)

# For tests/tools/with-hosts
host_packages=(openssh-server iproute2 util-linux mount hostname procps)

test_packages=(
    "${run_packages[@]}" "${host_packages[@]}"
    clang-format clang-tidy shellcheck flake8 mypy desktop-file-utils
    clang libclang-rt-14-dev
    python3 python3-pytest python3-gi tcsh
    # For busctl, which reads logind's idle hint
    systemd
    # The R package, and its peers
    r-base-core r-cran-rmpi r-cran-snow r-cran-codetools make
    # The console
    xvfb xdotool dbus dbus-bin at-spi2-core python3-pyatspi dunst locales fonts-vlgothic
    # tests/install/run
    debhelper dpkg-dev build-essential lintian ccache git
    # The q commands, their clients, completion and manual pages
    libxml2-utils perl snakemake r-cran-batchtools bash-completion man-db groff-base
)

# install_packages NAME...
install_packages() {
    local name missing=() as_root=()

    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian: install your system's equivalents of $*" >&2
        return
    fi
    for name; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$name" 2>/dev/null) == installed* ]] || missing+=("$name")
    done
    ((${#missing[@]} > 0)) || return 0

    echo "Installing the missing packages: ${missing[*]}"
    if [[ " ${missing[*]} " == *" openssh-server "* ]]; then
        echo "Debian starts an SSH server when it installs one. The test hosts have their own and do not need it."
    fi
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "There is no sudo here. As root, run: apt-get install ${missing[*]}" >&2
            return 1
        fi
        as_root=(sudo)
    fi
    "${as_root[@]}" apt-get -q update
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q -y --no-install-recommends install "${missing[@]}"
}
