#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# bench against what is known of this machine: two latencies, and the caches that sysfs gives.
set -euo pipefail
cd "$(dirname "$0")/../.."
PATH=$PWD/build:$PATH
missed=0

# TITLE VALUE LEAST MOST
judge() {
	awk -v title="$1" -v value="$2" -v least="$3" -v most="$4" 'BEGIN {
		met = value + 0 >= least && value + 0 <= most
		printf "  %s: %g, against %g to %g: %s\n", title, value, least, most, met ? "met" : "MISSED"
		exit !met
	}' || missed=1
}

echo "bench, native:"
judge 'cycles of add' "$(lowskid bench --asm 'add rax, rbx' --format json | jq .cycles)" 0.95 1.05
start=$EPOCHREALTIME
cycles=$(lowskid bench --asm 'imul rax, rax' --format json | jq .cycles)
seconds=$(awk "BEGIN { print $EPOCHREALTIME - $start }")
judge 'cycles of imul' "$cycles" 2.85 3.15
judge 'seconds for it' "$seconds" 0 0.2

# The probe's sizes grow by a half or by a third.
probed=$(lowskid bench --probe=cache -C 0 --format json)
for cache in /sys/devices/system/cpu/cpu0/cache/index*; do
	level=$(<"$cache/level")
	[[ $level -le 2 && $(<"$cache/type") != Instruction ]] || continue
	kib=$(tr -d K <"$cache/size")
	judge "KiB of L$level" "$(jq ".probes[0].values[] | select(.name == \"L$level size\").value / 1024" <<<"$probed")" \
		$((kib * 2 / 3)) $((kib * 3 / 2))
done
exit $missed
