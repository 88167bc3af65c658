#!/usr/bin/env bash
# The programs that the manual's commands use, and ip for compat/manual's
# network namespace. aws.sh installs the AWS CLI.
set -euo pipefail

if ! hash curl jq openssl zstd ip 2>/dev/null; then
	apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
	((EUID == 0)) || apt=(sudo "${apt[@]}")
	"${apt[@]}" update
	"${apt[@]}" install -y --no-install-recommends curl jq openssl zstd iproute2
fi
