#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# What perf cannot show, checked by programming the model's MSRs by hand.

load helpers
load ../../support/json

setup_file() {
	guest_script_run
}

# After an interrupt, the last branch is the kernel's return.
last_branches() {
	jq -s -c 'map(select(.interrupted == 0).lbr) | unique' "$1"
}

# FILE: the seconds of the shortest run, which is the one that the host disturbed least.
fastest() {
	awk '{ print $2 - $1 }' "$1" | sort -n | head -n 1
}

@test "a PEBS record's TSC lies between the guest's own readings on either side" {
	equal "$(jq -s length records.json)" 1000
	jq_true -s 'all(.since >= 0 and .until >= 0)' records.json
	# The brackets are tight enough to prove something: under 50,000 ticks.
	between "$(jq -s 'map(.since + .until) | sort | .[500]' records.json)" 1 50000
}

@test "a PEBS record has the eventing IP, the data address, the registers and the last branch" {
	equal "$(jq -s 'map(.round) == [range(1000)]' records.json)" true
	equal "$(jq -s -c 'map([.ip, .address, .rax]) | unique' records.json)" '[[0,0,0]]'
	equal "$(last_branches records.json)" '[0]'
}

@test "an instruction that the model runs leaves the flags alone" {
	equal "$(<flags.txt)" 0
}

@test "the options for broken PEBS and LBRs each show in the records" {
	equal "$(jq -s -c 'map([.ip, .address]) | unique' broken.json)" '[[3,64]]'
	equal "$(last_branches broken.json)" '[7]'
	jq_true -s 'all(.since >= 1000000000)' broken.json
	between "$(jq -s length broken.json)" 899 901
}

@test "records that find the buffer full are counted as dropped" {
	equal "$(jq .pebs_written full.json)" 0
	between "$(jq .pebs_dropped full.json)" 1000 1500
}

@test "a misplaced event counts nothing, and RDPMC agrees with RDMSR" {
	local counts
	mapfile -t counts <placement.txt
	between "${counts[0]}" 1000 1500
	equal "${counts[1]}" 0
	equal "${counts[2]}" "${counts[0]}"
}

@test "an overflow sets its status bit until it is acknowledged" {
	equal "$(xargs <status.txt)" "$((1 << 32)) 0"
}

@test "idling wipes the LBRs and leaves TOS non-zero" {
	equal "$(xargs <wipe.txt)" '4096 0 13'
}

@test "rig-ctl msrs differs by exactly the MSR that changed" {
	equal "$(diff before.txt after.txt | grep '^[<>]' | xargs)" \
		'< cpu0 LBR_SELECT 0x0 > cpu0 LBR_SELECT 0x3c5'
}

@test "rig-ctl span counts the known loop exactly" {
	equal "$(jq -s '.[1].user_instructions - .[0].user_instructions' short.json long.json)" 10000000
	equal "$(jq -s '.[1].user_branches - .[0].user_branches' short.json long.json)" 6000000
	holds '.kernel_instructions > 0 and .kernel_instructions == ([.cpus[].kernel_instructions] | add)' long.json
}

@test "rig-ctl span counts the kernel's REP instructions as one per 8 bytes" {
	local span counter
	span=$(jq -s 'map(.cpus[0].kernel_instructions) | .[1] - .[0]' copy1.json copy129.json)
	counter=$(($(<copy129.txt) - $(<copy1.txt)))
	# Copying 32 MiB adds 4.2 million to the span that a counter does not see.
	between $((span - counter)) 3000000 5400000
}

@test "rig-ctl span tells the timer's ticks from the kernel's other work" {
	local share='(.[1].tick_instructions - .[0].tick_instructions) /
		(.[1].kernel_instructions - .[0].kernel_instructions)'

	between "$(jq -s "$share" ticks-brief.json ticks.json)" 0.5 1.2
	between "$(jq -s "$share" ticks-brief.json calls.json)" 0 0.1
	holds '.tick_instructions == 0' long.json
}

@test "rig-ctl span counts MSR accesses" {
	equal "$(jq -c '[.pmu_msr_accesses, .rdpmcs, .nmis]' msrs.json)" '[3,1,0]'
}

@test "miss-ns makes misses take real time" {
	# 92,500 loads or more wait 20 us each, and 131,072 stores an eighth of that: 2.18 s.
	# A busy host can only add to it, so the control must stay well below.
	between "$(fastest spin20000.txt)" 2.1 15
	between "$(fastest spin1.txt)" 0 1.5
}

@test "an unknown option is refused, with the list of options" {
	grep "no option 'no-such-thing'.* pmi-delay" unknown.txt
	grep 'status 2' unknown.txt
}
