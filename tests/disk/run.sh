#!/usr/bin/env bash
# `npm run check:disk`. The checks get a small file system, which only they can see, to fill.
set -euo pipefail
cd "$(dirname "$0")/../.."
disk=$(mktemp -d)
trap 'rmdir "$disk"' EXIT
bwrap --dev-bind / / --size $((96 * 1024 * 1024)) --tmpfs "$disk" --setenv VITEST_SMALL_DISK "$disk" \
  node_modules/.bin/vitest run --config tests/disk/vitest.config.ts "$@"
