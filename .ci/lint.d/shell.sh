#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")/../.."
shellcheck .ci/run .ci/*.d/*.sh deploy/release deploy/debian/{postinst,prerm,postrm}
