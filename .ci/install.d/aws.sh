#!/usr/bin/env bash
# Installs the clients of compat/aws. Debian's AWS CLI and boto3 speak SQS's
# Query protocol; conda-forge's speak JSON.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools=${VOWQ_TOOLS:-$HOME/.cache/vowq-tools}

if [[ ! -x /usr/bin/aws || ! -d /usr/lib/python3/dist-packages/boto3 ]]; then
  apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  "${apt[@]}" update
  "${apt[@]}" install -y --no-install-recommends awscli python3-boto3
fi

if [[ ! -x $tools/aws/bin/celery ]]; then
  micromamba create -y -q -p "$tools/aws" -c conda-forge \
    awscli=2.36 boto3=1.43 celery=5.6 kombu=5.6 pycurl ruff=0.16 mypy=1.20
fi

cd compat/aws/js
if [[ ! node_modules/.package-lock.json -nt package-lock.json ]]; then
  npm ci --no-audit --no-fund
fi
