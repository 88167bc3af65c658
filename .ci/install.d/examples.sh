#!/usr/bin/env bash
# Installs what runs and checks examples/javascript: a Node.js that has
# node:sqlite, and the checkers. Python and its checkers come from aws.sh.
set -euo pipefail
tools=${VOWQ_TOOLS:-$HOME/.cache/vowq-tools}

if [[ ! -x $tools/node/bin/node ]]; then
	micromamba create -y -q -p "$tools/node" -c conda-forge nodejs=24
fi

cd "$(dirname "$0")/../../examples/javascript"
if [[ ! node_modules/.package-lock.json -nt package-lock.json ]]; then
	PATH=$tools/node/bin:$PATH npm ci --ignore-scripts --no-audit --no-fund
fi
