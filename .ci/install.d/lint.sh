#!/usr/bin/env bash
# golangci-lint and shellcheck.
set -euo pipefail
prefix=${VOWQ_TOOLS:-$HOME/.cache/vowq-tools}/lint
if [ ! -x "$prefix/bin/golangci-lint" ] || [ ! -x "$prefix/bin/shellcheck" ]; then
	micromamba create -y -q -p "$prefix" -c conda-forge golangci-lint=2.12.2 shellcheck
fi
