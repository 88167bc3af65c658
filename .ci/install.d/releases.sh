#!/usr/bin/env bash
# Builds the last release of format 1 from this repository's history, for compat/upgrade.
set -euo pipefail
cd "$(dirname "$0")/../.."
commit=919259d08db6d7b49e397231005335dde915d437
prefix=${VOWQ_TOOLS:-$HOME/.cache/vowq-tools}/releases/${commit:0:7}
[ ! -x "$prefix/vowq" ] || exit 0

mkdir -p "$prefix"
scratch=$(mktemp -d "$prefix/build.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
history=.
if ! git cat-file -e "$commit^{commit}" 2>/dev/null; then
	# A shallow clone. The commit is fetched beside it, so that it stays as it is.
	history=$scratch/history
	git init -q --bare "$history"
	if ! origin=$(git remote get-url origin) || ! git -C "$history" fetch -q --depth 1 "$origin" "$commit"; then
		echo "compat/upgrade needs commit $commit, which neither this checkout nor its origin has: use a full clone" >&2
		exit 1
	fi
fi
mkdir "$scratch/source"
git -C "$history" archive "$commit" | tar -x -C "$scratch/source"
go -C "$scratch/source" build -buildvcs=false -o "$scratch/vowq" ./cmd/vowq
mv "$scratch/vowq" "$prefix/vowq"
