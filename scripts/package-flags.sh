# shellcheck shell=bash
# The packages' compiler flags, as the tests use them. The plain build, the packages and the fresh clone all take
# these, so that what is tested is what is shipped, and ccache compiles each file once.

export LC_ALL=C.UTF-8 # as debhelper sets it, since ccache tells locales apart
export DEB_BUILD_MAINT_OPTIONS=hardening=+all
export DEB_BUILD_OPTIONS="nocheck noautodbgsym parallel=$(($(nproc) + 1)) reproducible=-fixfilepath,-fixdebugpath"
export DEB_CFLAGS_STRIP=-g DEB_CFLAGS_APPEND=-Werror

# set_up_like_packages MESON_ARG...
set_up_like_packages() (
    flags=$(dpkg-buildflags --export=sh)
    eval "$flags"
    meson setup --prefix /usr --buildtype plain "$@"
)
