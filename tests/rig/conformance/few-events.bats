#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Linux's own driver on the CPUs that have little more than CPUID tells: a guest of KVM, and a CPU
# that it has never heard of.
# bats file_tags=kvm,future

load helpers

setup_file() {
	RIG_CPU=${RIG_CPU:-kvm} guest_script_run
}

samples() {
	perf script -i "$1.data" "${@:2}" 2>/dev/null
}

@test "Linux finds the kind of PEBS" {
	local -A found=([kvm]='PEBS fmt4+, ' [future]='generic architected perfmon, Architectural PEBS')
	grep "${found[${RIG_CPU:-kvm}]}" dmesg.txt
}

@test "the known loop's counts are exact, and a counter interrupts once a period" {
	equal "$(awk -F ';' '/:u/ { print $1 }' exact.csv | xargs)" '5000132 3000016'
	between "$(samples plain -F ip | wc -l)" 298 299
}

@test "record :pp: there is a PEBS record for each period" {
	between "$(jq .pebs_written precise.json)" 990 999
	equal "$(samples precise -F ip,sym | grep -c -E '_start|step')" "$(jq .pebs_written precise.json)"
}

@test "on an unknown CPU, Linux samples precise cycles as those with under 16 instructions" {
	[[ ${RIG_CPU-} == future ]] || skip "Linux allows a guest no precise cycles"
	between "$(($(samples cycles -F ip | wc -l) * 300100 / $(awk -F ';' '/:u/ { print $1 }' cycles.csv)))" 95 105
}

@test "record --call-graph lbr: the samples have their callers" {
	between "$(samples stacks -F ip,sym | grep -c -w caller_heavy)" 110 130
}
