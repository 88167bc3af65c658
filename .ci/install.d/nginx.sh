#!/usr/bin/env bash
# The program of Debian's nginx-light, unpacked so that no nginx service starts.
# Since Debian 12 it is in the package nginx, to which nginx-light adds a module.
set -euo pipefail
prefix=${VOWQ_TOOLS:-$HOME/.cache/vowq-tools}/nginx
[ ! -x "$prefix/usr/sbin/nginx" ] || exit 0
mkdir -p "$prefix"
cd "$prefix"
apt-get update -qq
apt-get download -qq nginx
dpkg -x nginx_*.deb .
rm nginx_*.deb
