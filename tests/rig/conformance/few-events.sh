# SPDX-License-Identifier: GPL-2.0
# The guest's half of few-events.bats. Its argument is the CPU to test.
# shellcheck shell=bash

record() {
	rig-ctl span -o "$1.json" -- perf record -q -B -N --no-bpf-event -o "$1.data" "${@:2}"
}

dmesg >dmesg.txt
kallsyms-trim

perf stat -x ';' -o exact.csv -e instructions:u,branches:u known-loop 1000000
record plain -e branches:u -c 10007 known-loop 1000000
if [[ $1 == kvm ]]; then
	# Linux allows a guest only the events of its list.
	record precise -e r82d0:upp -c 1009 known-loop 1000000
else
	record precise -e branches:upp -c 3001 known-loop 1000000
	record cycles -e cycles:upp -c 3001 known-loop 1000000
	perf stat -x ';' -o cycles.csv -e cycles:u known-loop 1000000
	precise=pp
fi
record stacks -e "instructions:u${precise-}" -c 20011 --call-graph lbr callers 200
