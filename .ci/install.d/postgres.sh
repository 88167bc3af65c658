#!/usr/bin/env bash
# Installs Debian's PostgreSQL and links its programs' directory into the tools.
# The tests in compat/sql start a server of their own.
set -euo pipefail

tools=${VOWQ_TOOLS:-$HOME/.cache/vowq-tools}
[[ -x $tools/postgres/initdb ]] && exit 0

if ! compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null; then
  apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  "${apt[@]}" update
  "${apt[@]}" install --no-install-recommends postgresql
fi

newest=$(compgen -G '/usr/lib/postgresql/*/bin/initdb' | sort -V | tail -n 1)
mkdir -p "$tools"
ln -sfn "$(dirname "$newest")" "$tools/postgres"
