#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Linux's own drivers for AMD must get known answers from the model.
# bats file_tags=zen4,zen5,zen6

load helpers

setup_file() {
	RIG_CPU=${RIG_CPU:-zen4} guest_script_run --append nmi_watchdog=1
}

count() {
	awk -F ';' -v event="$2" '$3 == event { print $1 }' "$1.csv"
}

samples() {
	perf script -i "$1.data" "${@:2}" 2>/dev/null
}

# FILE EXPRESSION: a share of the slots, in percent.
share() {
	local width=8
	[[ ${RIG_CPU:-zen4} != zen4 ]] || width=6
	awk -F ';' "{ n[\$3] = \$1 } END { print 100 * ($2) / ($width * n[\"cycles\"]) }" "$1.csv"
}

# bats test_tags=zen3
@test "Linux finds six counters and IBS" {
	grep 'Fam17h+.* core perfctr, AMD PMU driver' dmesg.txt
	grep 'generic \(registers\|counters\): *6' dmesg.txt
	grep 'AMD IBS detected' dmesg.txt
}

# bats test_tags=zen3
@test "stat: the known loop's counts are exact, and FLOPs count on a merged pair" {
	equal "$(count exact instructions:u) $(count exact branches:u)" '5000132 3000016'
	between "$(count mispredicts branch-misses:u)" 480000 520000
	between "$(count flops flops)" 2097152 2098000
}

# bats test_tags=zen3
@test "stat: vectors that fit L2 are asked of it a line at a time" {
	between "$(count fits-l2 r0129:u)" 819200 870000
	between "$(count fits-l2 re060:u)" 204800 210000
}

# bats test_tags=zen3
@test "record: a counter overflows once a period, also when its NMIs are late" {
	between "$(samples overflow -F ip | wc -l)" 298 299
	between "$(samples late -F ip,sym | grep -c -E '_start|step')" 95 100
	between "$(jq .nmis late.json)" 190 220
}

# bats test_tags=zen3
@test "IBS: the chase's load is the one op with an address, and it went to memory" {
	samples ops -F ip,sym,symoff,addr,data_src,weight | grep ' chase+' >ops.txt
	# 200 periods, and more because the way back from each NMI uses up a part of the next.
	between "$(wc -l <ops.txt)" 200 330
	between "$(grep -c 'LOAD.*RAM' ops.txt)" 30 110
	equal "$(grep LOAD ops.txt | awk '{ print $NF }' | sort -u | wc -l)" 1
}

# bats test_tags=zen3
@test "IBS: fetches are tagged, also while the control has the last tag's results" {
	for run in fetches fetches-again; do
		between "$(samples $run -F ip,sym | grep -c -E ' (_start|step)$')" 150 400
	done
}

@test "IBS: a line that another core of the complex wrote is a HITM in L3, and the others are not" {
	samples hitm -F data_src,ip,sym | grep 'LOAD.* lines_change$' >hitm.txt
	between "$(wc -l <hitm.txt)" 25 120
	between "$(grep -vc 'LVL L3.*SNP HitM' hitm.txt)" 0 $(($(wc -l <hitm.txt) / 6))
	equal "$(samples ops -F data_src,ip,sym | grep ' chase$' | grep -c HitM)" 0
}

@test "IBS: the latency filter interrupts only for loads above its threshold" {
	[[ ${RIG_CPU:-zen4} != zen4 ]] || skip 'Zen 4 has no such filter'
	between "$(samples slow128 -F ip,sym,weight | grep -c ' 200 .* chase$')" 30 110
	equal "$(samples slow128 -F weight | awk '$1 != 200' | wc -l)" 0
	equal "$(jq .ibs_user_tags slow256.json)" 0
}

@test "stat: Zen 5 counts L2's requests with a umask of its own" {
	[[ ${RIG_CPU:-zen4} != zen4 ]] || skip 'Zen 4 has the old one'
	between "$(count requests l2_request_g1.all:u)" "$(count requests re060:u)" 230000
}

@test "Top-Down: each workload has its own bucket on top" {
	between "$(share chase 'n["back"]')" 50 100
	between "$(share line 'n["front"]')" 50 100
	between "$(share branches 'n["dispatched"] - n["retired"]')" 45 100
}

@test "record -b: the records hold the loop's three edges" {
	samples edges -F brstacksym | tr -s ' ' '\n' | grep -E '^(_start|step)' | cut -d / -f 1,2 |
		sed 's/+0x[0-9a-f]*//g' | sort | uniq -c >edges.txt
	equal "$(awk '$1 > 1500 { print $2 }' edges.txt | LC_ALL=C sort | xargs)" \
		'_start/_start _start/step step/_start'
}
