#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The share of samples whose stack reaches the C library's call of main, by default and by each of
# perf's methods as perf itself reads them.
set -euo pipefail
cd "$(dirname "$0")/../.."
unset DEBUGINFOD_URLS
PATH=$PWD/build:$PATH
. tests/support/languages.bash

# shellcheck disable=SC2317 # These run in the guest.
{
	# NAME PERIOD COMMAND...
	methods_record() {
		local event=(-N -e instructions:upp -c "$2") method

		lowskid record "${event[@]}" -g -o "$1.ours" -- "${@:3}"
		for method in lbr fp dwarf; do
			perf record -q -B --no-bpf-event -m 16M "${event[@]}" --call-graph $method \
				-o "$1.$method" -- "${@:3}"
		done
	}

	guest_main() {
		local case

		kallsyms-trim
		for case in deep signal throw; do
			methods_record $case 100003 servers $case 200000 700
		done
		methods_record python3 300007 /usr/bin/python3 -S trees.py 1
		methods_record cc1plus 300007 "$(<cc1plus)" -quiet -O2 pairs.ii -o /dev/null
	}
}

# From lines of a count and a stack. The dynamic linker's work has no main above it.
share() {
	awk '!/_dl_|ld-linux/ { all += $1; whole += /__libc_start/ ? $1 : 0 }
		END { printf "%.1f%%", 100 * whole / all }'
}

ours() {
	lowskid flame --no-inline --format folded "$1" 2>/dev/null | awk '{ print $NF, $0 }' | share
}

theirs() {
	perf script -F ip,sym,dso --no-inline --max-stack 1000 -i "$@" 2>/dev/null |
		awk -v RS= '{ gsub(/\n/, " "); print 1, $0 }' | share
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
(cd "$work" && languages_prepare)
tests/rig/run --kernel "${RIG_KERNEL:-6.1}" --timeout 900 --dir "$work" -- \
	"set -e; $(declare -f methods_record guest_main); guest_main" &>"$work/log" || {
	cat "$work/log" >&2
	exit 1
}

cd "$work"
for name in deep signal throw python3 cc1plus; do
	echo "Stacks of $name that reach main, emulated: lowskid $(ours $name.ours);" \
		"perf's lbr $(theirs $name.lbr), --stitch-lbr $(theirs $name.lbr --stitch-lbr)," \
		"fp $(theirs $name.fp), dwarf $(theirs $name.dwarf)"
done
