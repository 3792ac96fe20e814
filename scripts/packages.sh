# shellcheck shell=bash disable=SC2034 # the lists are for the scripts that source this
# The Debian 12 packages that Gridhelm needs, and a way to install those that are missing.

run_packages=(
    gcc libc6-dev meson ninja-build pkgconf gettext appstream
    # These three also hold the static libraries for the agent and the commands.
    libglib2.0-dev libpcre2-dev libjansson-dev
    libsqlite3-dev libssh-dev libssl-dev openssh-client
    libopenmpi-dev openmpi-bin libgsl-dev
    libgtk-4-dev libadwaita-1-dev libnotify-dev libgtksourceview-5-dev
    adwaita-icon-theme librsvg2-common fonts-cantarell
)

# For tests/tools/with-hosts
host_packages=(openssh-server iproute2 util-linux mount hostname procps)

# For the throw-away clusters of bench/peers, which the tests attach
cluster_packages=(slurmctld slurmd slurm-client munge gridengine-master gridengine-exec gridengine-client)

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

is_installed() {
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]
}

# install_packages NAME...
install_packages() {
    local name missing=() as_root=()

    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian: install your system's equivalents of $*" >&2
        return
    fi
    for name; do
        is_installed "$name" || missing+=("$name")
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

# The same for packages with daemons, which are neither started now nor left to start at boot.
install_packages_without_services() {
    local policy=/usr/sbin/policy-rc.d name missing=() as_root=() services own_policy=false status=0

    for name; do
        is_installed "$name" || missing+=("$name")
    done
    ((${#missing[@]} > 0)) || return 0
    ((EUID == 0)) || as_root=(sudo)
    if ! command -v apt-get >/dev/null || ! command -v "${as_root[0]-true}" >/dev/null; then
        install_packages "${missing[@]}"
        return
    fi

    echo 'gridengine-common shared/gridengineconfig boolean false' | "${as_root[@]}" debconf-set-selections
    if [[ ! -e $policy ]]; then
        own_policy=true
        printf '#!/bin/sh\nexit 101\n' | "${as_root[@]}" install -m 755 /dev/stdin $policy
    fi
    services=$(printf '%s\n' /etc/init.d/*)
    install_packages "${missing[@]}" || status=$?
    ! $own_policy || "${as_root[@]}" rm $policy
    for name in /etc/init.d/*; do
        grep -qxF "$name" <<<"$services" || "${as_root[@]}" update-rc.d "${name##*/}" disable || :
    done
    return $status
}
