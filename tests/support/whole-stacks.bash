# SPDX-License-Identifier: GPL-2.0
# Holds default stacks to the calls that the model has seen retire.
# shellcheck shell=bash

# guest_judged NAME ARGUMENT...: records, and keeps the model's truth as NAME.truth.
guest_judged() {
	LOG=$((LOG + 1))
	rig-ctl set stack-log=$LOG
	step "$1" lowskid record -N -o "$1.data" "${@:2}"
	ln -s stacks-$LOG.txt "$1.truth"
}

# The calls of a program that is attached to later must be seen too.
guest_follow() {
	LOG=$((LOG + 1))
	rig-ctl set stack-log=$LOG
}

# NAME [FILTER]: 99% of its stacks are whole, and under 0.1% have a wrong frame.
stacks_hold() {
	local whole=0.99 wrong=0.001

	# Linux gives an IBS sample no LBRs, with which to undo the calls of its skid. Zen 3 has none.
	[[ $RIG_DRIVER-$RIG_CPU != @(perf-zen*|*-zen3) ]] || wrong=0.005
	# One whose skid leaves the kernel has no way back, and is marked.
	[[ $RIG_DRIVER-$RIG_CPU-$1 != perf-zen*-syscall ]] || whole=0.95
	step_gave "$1" 0
	stack-check "$1.data" "$1.truth" -v 2>"$1.faults" | tee "$1.json"
	head -n 20 "$1.faults" | cut -c 1-300
	holds ".samples > 300 and .judged > 0.4 * .samples and .whole >= $whole * .samples and
		(.wrong | number) < $wrong * .samples and (${2-true})" "$1.json"
}
