#!/usr/bin/env bash
# promtool, unpacked from Debian's package so that no Prometheus service starts.
set -euo pipefail
prefix=${VOWQ_TOOLS:-$HOME/.cache/vowq-tools}/prometheus
[ ! -x "$prefix/usr/bin/promtool" ] || exit 0
mkdir -p "$prefix"
cd "$prefix"
apt-get update -qq
apt-get download -qq prometheus
dpkg -x prometheus_*.deb .
rm prometheus_*.deb
