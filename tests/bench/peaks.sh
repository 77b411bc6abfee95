#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# roofline's peaks beside likwid-bench's matching kernels, on one thread of this machine.
set -euo pipefail
cd "$(dirname "$0")/../.."
scripts/need likwid

readonly target=0.95
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
XDG_CACHE_HOME=$work build/lowskid roofline --peaks --format json >"$work/ours.json"

declare -A sets=([SSE]=sse [AVX2]=avx_fma [AVX-512]=avx512_fma)
widest=$(jq -r '[.roofs[] | select(.bits)][-1].name' "$work/ours.json")
status=0
while read -r name bits rate bytes; do
	case $bits in
	32) kernel=peakflops_sp_${sets[$name]} bytes=16000 unit=MFlops/s ;;
	64) kernel=peakflops_${sets[$name]} bytes=16000 unit=MFlops/s ;;
	*) kernel=load_${sets[$widest]%_fma} unit=MByte/s ;;
	esac
	theirs=$(likwid-bench -t "$kernel" -w "S0:${bytes}B:1" 2>&1 |
		awk -v unit="$unit:" '$1 == unit { print $2 / 1000 }')
	awk -v name="$name" -v kernel="$kernel" -v ours="$rate" -v theirs="$theirs" -v target=$target 'BEGIN {
		printf "%-8s %8.1f, %-24s %8.1f: %.2f (target %s)\n", name, ours, kernel, theirs, ours / theirs, target
		exit ours < target * theirs
	}' || status=1
done < <(jq -r '.roofs[] | "\(.name) \(.bits) \(.gflops // .gbytes) \(.bytes_read)"' "$work/ours.json")
exit $status
