#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What each mode of capture costs in kernel instructions, MSR accesses and bytes, beside perf.
#
# The model counts every kernel instruction on every CPU, so draining, writing and switching are
# in. Each tool runs a short and a long workload, and the difference leaves out its start-up. The
# same difference without any tool is taken off. So are the timer's ticks, which come by the host's
# clock, and so tell only how much slower the emulator has become.
#
# With RIG_CPU=lnl or ptl, only the samples with stacks are measured, on a P core.
set -euo pipefail
cd "$(dirname "$0")/../.."

# shellcheck disable=SC2317,SC2034 # These run in the guest, and read variables by name.
{
	# NAME 'WORKLOAD' OPTION...: a % in either stands for $short and then for $long.
	# Each tool also gets the options in $ours or $theirs, and is started by $start_ours or $start_theirs.
	spans_take() {
		local name=$1 workload=$2 size load options
		shift 2
		for size in short long; do
			read -r -a load <<<"${workload/\%/${!size}}"
			options=("${@/\%/${!size}}")
			rig-ctl span -o "$name-none-$size" -- "${load[@]}"
			rig-ctl span -o "$name-lowskid-$size" -- "${start_ours[@]}" \
				lowskid record -N -o /tmp/ours "${options[@]}" "${ours[@]}" -- "${load[@]}"
			rig-ctl span -o "$name-perf-$size" -- "${start_theirs[@]}" \
				perf record -q -N -B --no-bpf-event -m 4M -o /tmp/theirs "${options[@]}" "${theirs[@]}" -- "${load[@]}"
			stat -c %s /tmp/ours >"$name-lowskid-$size.bytes"
			rm /tmp/ours /tmp/theirs
			[[ $name == stacks ]] || continue
			perf record -q -N -B --no-bpf-event -m 4M -z -o /tmp/theirs "$@" -- "${load[@]}"
			stat -c %s /tmp/theirs >"$name-perf-$size.bytes"
			rm /tmp/theirs
		done
	}

	# Their start-up varies by millions of instructions, so the long run is longer. Debian's perf is
	# too old to spread a generic event over both kinds of core.
	#
	# Both tools run on the E core. lowskid goes there by itself. perf is started there, or else its
	# LBRs would keep taskset's calls, and each of its samples would cost half as much again. At a
	# shorter period, the emulated E core could not unwind the samples as fast as they come.
	guest_hybrid() {
		local ours=(-e instructions:upp) theirs=(-e cpu_core/r00c0/upp) short=36000 long=216000 size
		local start_ours=(taskset -c 0) start_theirs=(taskset -c 1)

		lowskid record -N -o /tmp/warm.data "${ours[@]}" -- callers 1 1
		perf record -q -N -B --no-bpf-event -o /tmp/warm.perf "${theirs[@]}" -- callers 1 1
		spans_take lbr 'taskset -c 0 callers %' -c 30011 --call-graph lbr
		for size in short long; do
			cp lbr-none-$size unwound-none-$size
			cp lbr-perf-$size unwound-perf-$size
			rig-ctl span -o unwound-lowskid-$size -- "${start_ours[@]}" lowskid record -N -o /tmp/ours \
				"${ours[@]}" -c 30011 -g -- taskset -c 0 callers "${!size}"
			rm /tmp/ours
		done
	}

	guest_main() {
		local precise=(-e instructions:upp -c 10007) short=2000 long=32000 ours=() theirs=()
		local start_ours=() start_theirs=() tick

		read -r tick _ < <(grep -w asm_sysvec_apic_timer_interrupt /proc/kallsyms)
		rig-ctl set tick-handler=$((0x$tick))
		# khugepaged comes every ten seconds, and would be charged to whichever run it met.
		echo never >/sys/kernel/mm/transparent_hugepage/enabled
		kallsyms-trim
		if [ -d /sys/devices/cpu_core ]; then
			guest_hybrid
			return
		fi
		lowskid record -N -o /tmp/warm.data "${precise[@]}" -- callers 1 1
		perf record -q -N -B --no-bpf-event -o /tmp/warm.perf "${precise[@]}" -- callers 1 1
		spans_take stacks 'callers %' "${precise[@]}" --call-graph lbr
		spans_take branches 'callers %' "${precise[@]}" -j any,u
		# These cost so little that it takes more of them to stand out from the noise.
		spans_take address 'callers %' -e instructions:upp -c 1009
		spans_take plain 'callers %' -e instructions:u -c 10007
		short=200 long=5200
		spans_take switch 'taskset -c 1 ping-pong %' -e instructions:upp -c 100000007 --call-graph lbr

		# The short run is long enough for the batches to reach their size.
		short=12000 long=42000 ours=(-g) theirs=(--call-graph lbr)
		spans_take unwound 'callers %' "${precise[@]}"
		# A longer run would also read more of the program, which is dear on the rig's file system.
		# So is the first run.
		short=100003 long=30011 theirs=(--call-graph dwarf)
		lowskid record -N -o /tmp/warm.data -e instructions:upp -c $short -g -- \
			"$(<cc1plus)" -quiet -O2 vector.ii -o /dev/null
		spans_take compiler "$(<cc1plus) -quiet -O2 vector.ii -o /dev/null" -e instructions:upp -c %
	}
}

# NAME TITLE UNITS TARGET [msrs]: UNITS is a field of the span, or their number.
row_print() {
	jq -rs --arg title "$2" --arg units "$3" --argjson target "$4" --arg msrs "${5-}" '
		def rise(i; field): .[i + 1][field] - .[i][field];
		def each(i; field): (rise(i; field) - rise(0; field)) / (($units | tonumber?) // rise(i; $units));
		def cost(i): each(i; "kernel_instructions") - each(i; "tick_instructions");
		def show(i): "\(cost(i) | round) instructions (and \(each(i; "tick_instructions") | round) of ticks) " +
			"and \(each(i; "pmu_msr_accesses") * 100 | round / 100) MSRs";
		(cost(4) / cost(2)) as $ratio |
		"\($title), emulated: lowskid \(show(2)); perf \(show(4))",
		"  1/\($ratio * 10 | round / 10) of perf, target 1/\($target): " +
			if $ratio <= 0 then "MISSED, as the noise is larger; run it on a quiet machine"
			elif $ratio >= $target and
				($msrs == "" or each(2; "pmu_msr_accesses") <= each(4; "pmu_msr_accesses") + 0.05)
			then "met" else "MISSED" end
	' "$work/$1"-{none,lowskid,perf}-{short,long}
}

bytes_print() {
	jq -rs '(.[5].pebs_written - .[4].pebs_written) as $samples |
		[(.[1] - .[0]) / $samples, (.[3] - .[2]) / $samples] |
		"Bytes on disk for a sample with its stack: lowskid \(.[0] * 10 | round / 10); " +
		"perf -z \(.[1] * 10 | round / 10): " + if .[0] <= .[1] then "met" else "MISSED" end
	' "$work"/stacks-{lowskid,perf}-{short,long}.bytes "$work"/stacks-lowskid-{short,long}
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
g++ -print-prog-name=cc1plus >"$work/cc1plus"
g++ -x c++ -E -include vector -o "$work/vector.ii" /dev/null
tests/rig/run --cpu "${RIG_CPU:-icx}" --kernel "${RIG_KERNEL:-6.1}" --timeout 900 --dir "$work" -- \
	"set -e; $(declare -f spans_take guest_hybrid guest_main); guest_main" 2>"$work/log" || {
	cat "$work/log" >&2
	exit 1
}

if [ -e "$work/lbr-none-short" ]; then
	row_print lbr "A precise sample with its LBR stack on $RIG_CPU" pebs_written 30
	row_print unwound "The same with the default stack, against LBRs" pebs_written 30
else
	row_print stacks 'A precise sample with its LBR stack' pebs_written 30
	row_print branches 'A precise sample with branch records' pebs_written 30
	row_print address 'A precise sample, address only' pebs_written 3
	row_print plain 'A plain overflow sample' overflows 2 msrs
	row_print switch 'A context switch, with LBR stacks' 10000 1 msrs
	row_print unwound 'A sample of a shallow program with the default stack, against LBRs' pebs_written 30
	row_print compiler 'A sample of cc1plus with the default stack, against DWARF' pebs_written 4
	bytes_print
fi | tee "$work/rows"
! grep -q MISSED "$work/rows"
