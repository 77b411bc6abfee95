#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What a kernel event costs the CPU that it happens on, beside perf record on the same tracepoint.
#
# CPU 1 is tickless and runs only the workload, and both recorders run on CPU 0. An event's cost is
# CPU 1's kernel instructions beyond those of a run with no recorder, over the events recorded.
set -euo pipefail
checkout=$(readlink -f "$(dirname "$0")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# shellcheck disable=SC2317 # It runs in the guest.
measure() {
	local kind=$1 count=$2 kevents=$3 tracepoints=$4
	local workload=(-- kernel-events "$kind" "$count")

	kernel-events "$kind" 2
	rig-ctl span -o "$kind.bare" "${workload[@]}"
	lowskid record -N -C 1 --no-samples -K "$kevents" -o "$kind.data" -- \
		taskset -c 0 rig-ctl span -o "$kind.ours" "${workload[@]}"
	perf record -q -B -N --no-bpf-event --synth=no -C 1 -m 1024 -e "$tracepoints" -o "$kind.perf" -- \
		rig-ctl span -o "$kind.theirs" "${workload[@]}"
}

make -s -C "$checkout" build/tests/tools/event-bytes
"$checkout/tests/rig/run" --kernel "${RIG_KERNEL:-6.1}" --dir "$work" \
	--append 'isolcpus=nohz,domain,managed_irq,1 nohz_full=1 irqaffinity=0' -- "
	set -e
	$(declare -f measure)
	echo -1 >/proc/sys/kernel/sched_rt_runtime_us
	measure interrupts 2000 irq irq_vectors:call_function_single_entry,irq_vectors:call_function_single_exit
	measure switches 10000 sched sched:sched_switch" 2>"$work/log" || {
	cat "$work/log" >&2
	exit 1
}

cd "$work"
status=0
for kind in interrupts switches; do
	"$checkout/build/tests/tools/event-bytes" "$kind.data" 1 >"$kind.sizes"
	samples=$(perf report -f --stats -i "$kind.perf" | awk '$1 == "SAMPLE" { print $3; exit }')
	jq -rs --arg kind "$kind" --argjson samples "$samples" '
		def verdict(met): if met then "" else "  MISSED" end;
		.[3][$kind] as $recorded |
		[.[:3][].cpus[1].kernel_instructions] as [$bare, $ours, $theirs] |
		(($ours - $bare) / $recorded.events) as $ours |
		(($theirs - $bare) / $samples) as $theirs |
		"\($kind): \($ours / $theirs * 1000 | round / 1000) of perf record'\''s instructions an event " +
			"(\($ours | round) against \($theirs | round), emulated); target: at most 0.25" +
			verdict($ours > 0 and $ours <= $theirs / 4),
		(select($kind == "interrupts") | ($recorded.bytes / $recorded.events) as $bytes |
			"\($kind): \($bytes) bytes an entry or exit (emulated); target: at most 16" +
			verdict($bytes <= 16))' "$kind".{bare,ours,theirs,sizes} | tee verdicts
	if grep -q MISSED verdicts; then
		status=1
	fi
done
exit $status
