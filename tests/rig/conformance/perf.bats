#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Linux's own driver, which was written against silicon, must get known answers from the model.
# A test with tags is for those cores alone.

load helpers
load ../../support/perf-topdown

setup_file() {
	guest_script_run --append nmi_watchdog=1
}

count() {
	awk -F ';' -v event="$2" 'tolower($3) == event { print $1 }' "$1.csv"
}

bucket() {
	perf_topdown_percent "$1.csv" "$2"
}

samples() {
	perf script -i "$1.data" "${@:2}" 2>/dev/null
}

# The address of a workload's label, as perf prints it: function+0xOFFSET.
label() {
	local symbols
	symbols=$(nm "$BATS_TEST_DIRNAME/../../../build/workloads/$1")
	printf '%s+0x%x' "$2" $((0x$(awk -v name="$3" '$3 == name { print $1 }' <<<"$symbols") - \
		0x$(awk -v name="$2" '$3 == name { print $1 }' <<<"$symbols")))
}

# VARIABLE: how many samples of hitm.txt lie in it. Any sample's IP gives the load address.
loads_of() {
	local symbols function start size ip place loads address _ count=0

	symbols=$(nm -S "$BATS_TEST_DIRNAME/../../../build/workloads/sharing")
	read -r function _ < <(grep ' share$' <<<"$symbols")
	read -r start size _ < <(grep " $1\$" <<<"$symbols")
	read -r ip place < <(awk '{ print $(NF - 1), $NF; exit }' hitm.txt)
	start=$((0x$ip - ${place#share+} - 0x$function + 0x$start))
	while read -r loads address; do
		((0x$address < start || 0x$address >= start + 0x$size)) || count=$((count + loads))
	done < <(awk '{ print $1 }' hitm.txt | sort | uniq -c)
	echo $count
}

@test "Linux finds the PMU with its PEBS and 32 LBRs, under KPTI" {
	local -A found=([skx]='PEBS fmt3+, Skylake' [icx]='PEBS fmt4+-baseline,.* Icelake'
		[spr]='PEBS fmt4+-baseline, Sapphire Rapids' [gnr]='PEBS fmt[45]+-baseline, Granite Rapids'
		[adl]='PEBS fmt4+-baseline, Alderlake Hybrid' [rpl]='PEBS fmt4+-baseline, Alderlake Hybrid'
		[lnl]='PEBS fmt6+-baseline, Lunarlake Hybrid' [ptl]='Pantherlake Hybrid.* Architectural PEBS')
	grep "${found[${RIG_CPU:-icx}]}.* 32-deep LBR, full-width counters" dmesg.txt
	[[ ${RIG_CPU:-icx} == skx || ${RIG_CPU:-icx} == icx ]] || grep 'Architectural LBR' dmesg.txt
	grep 'page tables isolation: enabled' dmesg.txt
}

@test "rig-ctl msrs shows the NMI watchdog's counter armed, and then not" {
	equal "$(grep -c ' ARMED 0x[1-9]' watchdog-on.txt)" 2
	equal "$(grep -c ' LVTPC 0x400$' watchdog-on.txt)" 2
	equal "$(grep -c ' ARMED 0x0$' watchdog-off.txt)" 2
}

@test "stat: the known loop's counts are exact" {
	equal "$(count exact instructions)" 5000132
	equal "$(count exact branches)" 3000016
	equal "$(count exact calls)" 1000000
}

# bats test_tags=icx
@test "stat: so are those of each kind of branch, and of stores" {
	equal "$(count kinds br_inst_retired.near_return:u)" 1000000
	equal "$(count kinds br_inst_retired.cond:u)" 1000015
	equal "$(count kinds br_inst_retired.far_branch:u)" 1
	equal "$(count kinds mem_inst_retired.all_stores:u)" 1000000
}

# bats test_tags=icx
@test "stat: cycles, reference cycles and slots agree" {
	local cycles
	cycles=$(count kinds cycles:u)
	between "$cycles" 1000027 2000000
	equal "$(count kinds ref-cycles:u)" "$cycles"
	between "$(count kinds topdown.slots_p:u)" $((cycles * 5 - 1000)) $((cycles * 5 + 1000))
}

@test "stat: each step of the pointer chase misses L3" {
	between "$(count misses dram)" 185000 203000
	# Linking the nodes misses once for each of 131,072 lines.
	between "$(count misses llc)" 315000 337000
}

@test "stat: half of the random branches are mispredicted" {
	between "$(count mispredicts mispredicts)" 480000 520000
}

# bats test_tags=icx
@test "stat: each misprediction clears the pipeline" {
	between "$(count clears clears)" 480000 520000
	equal "$(count clears clears)" "$(count clears branch-misses:u)"
}

# bats test_tags=icx
@test "stat: a division keeps the divider busy for 14 cycles" {
	between "$(count divider arith.divider_active:u)" 14000000 14050000
}

# bats test_tags=icx
@test "stat: arithmetic counts by its precision, and vectors that fit L2 refill L1" {
	equal "$(count dot r08c7:u) $(count dot r04c7:u)" '819200 0'
	equal "$(count dot64 r08c7:u) $(count dot64 r04c7:u)" '0 819200'
	between "$(count dot r81d0:u)" 819200 870000
	between "$(count dot r0151:u)" 204800 210000
}

@test "Top-Down: each workload has its own bucket on top" {
	between "$(bucket branches bad-spec)" 50 100
	between "$(bucket line fe-bound)" 50 100
	between "$(bucket chase be-bound)" 50 100
	between "$(bucket divisions be-bound)" 50 100
}

# bats test_tags=spr,adl-p,rpl,gnr,lnl-p,ptl-p
@test "Top-Down: the metrics register has level 2" {
	between "$(bucket branches br-mispredict)" 50 100
	between "$(bucket line fetch-lat)" 50 100
	between "$(bucket chase mem-bound)" 50 100
	between "$(bucket divisions mem-bound)" 0 5
}

@test "record :ppp: every sample of the chase is on the missing load" {
	samples precise -F ip,sym,symoff | awk '$2 ~ /^chase/ { print $2 }' >precise.txt
	between "$(wc -l <precise.txt)" 180 199
	equal "$(sort -u precise.txt)" "$(label pointer-chase chase chase_load)"
}

@test "record: without :p the same event skids off it" {
	samples skid -F ip,sym,symoff | awk '$2 ~ /^chase/ { print $2 }' >skid.txt
	between "$(wc -l <skid.txt)" 180 199
	equal "$(grep -c -F "$(label pointer-chase chase chase_load)" skid.txt)" 0
}

@test "record :ppp: batched PEBS gives one sample a period, and few NMIs" {
	local taken
	taken=$(samples batched -F ip | wc -l)
	# Each CPU that the task visits keeps a part of a period.
	between "$taken" $((5000132 / 1009 - 1)) $((5000132 / 1009))
	equal "$(jq -c '[.pebs_written, .pebs_dropped]' batched.json)" "[$taken,0]"
	between "$(jq .nmis batched.json)" 0 20
}

@test "record :ppp: a prime period spreads samples evenly over a loop's five instructions" {
	samples batched -F ip | sort | uniq -c | awk '$1 > 10 { print $1 }' >spread.txt
	equal "$(wc -l <spread.txt)" 5
	while read -r taken; do
		between "$taken" 988 994
	done <spread.txt
}

@test "record -b: the stacks hold the loop's three edges, a third each" {
	samples edges -F brstacksym | tr -s ' ' '\n' | grep -E '^(_start|step)' | cut -d / -f 1,2 |
		sed 's/+0x[0-9a-f]*//g' | sort | uniq -c >edges.txt
	equal "$(awk '{ print $2 }' edges.txt | LC_ALL=C sort | xargs)" \
		'_start/_start _start/step step/_start'
	# 299 samples of 32 records.
	while read -r taken _; do
		between "$taken" 2950 3300
	done <edges.txt
}

@test "record --call-graph lbr: four migrating threads have whole stacks, split 3:1" {
	local heavy light all
	samples stacks -F ip,sym | awk -v RS= '{
		for (i = 2; i <= NF; i += 2)
			printf "%s;", $i
		print ""
	}' | grep '^leaf;' >stacks.txt
	cut -d ';' -f 1-4 stacks.txt | sort | uniq -c
	all=$(wc -l <stacks.txt)
	heavy=$(grep -c '^leaf;caller_heavy;rounds_run;' stacks.txt)
	light=$(grep -c '^leaf;caller_light;rounds_run;' stacks.txt)
	between "$all" 620 660
	# PEBS is a trap, so at the leaf's return its frame has already gone.
	between $((heavy + light)) $((all - 3)) "$all"
	between $((1000 * heavy / all)) 720 780
	# Without XSAVES, Linux restores old entries under architectural LBRs, and some go missing.
	[[ ${RIG_CPU:-icx} == skx || ${RIG_CPU:-icx} == icx ]] || all=$((all * 3 / 4))
	between "$(grep -c ';rounds_run;worker;' stacks.txt)" $((all - 3)) 660
}

@test "mem record: the chase's loads come from DRAM, with its latency" {
	samples loads -F data_src,weight,ip,sym >mem.txt
	between "$(grep -cE 'LVL (Local )?RAM.* 200 .* chase$' mem.txt)" 180 199
}

@test "mem record: the known loop's stores are its calls, all to one address" {
	samples stores -F addr,ip,sym | awk '$NF == "_start" { print $1, $(NF - 1) }' >stores.txt
	between "$(wc -l <stores.txt)" 95 101
	equal "$(sort -u stores.txt | wc -l)" 1
}

# bats test_tags=lnl-p,lnl-e,ptl-p,ptl-e
@test "record :S: batched records hold the other counter, which rises by 3 for 5 instructions" {
	samples snapshots -F period,event | awk '/branches/ { print $1 }' | tail -n +2 >rises.txt
	between "$(wc -l <rises.txt)" 496 499
	equal "$(awk '$1 < 6003 || $1 > 6005' rises.txt | wc -l)" 0
	between "$(jq .nmis snapshots.json)" 0 20
}

# bats test_tags=lnl-p,ptl-p
@test "record -W: a quarter of random branches are wrongly predicted taken, at 16 cycles each" {
	between "$(wc -l <cost.txt)" $((90000 / 211)) $((112000 / 211))
	equal "$(tr -d ' ' <cost.txt | sort -u)" 16
}

# bats test_tags=lnl-e,ptl-e
@test "record: a counter that another reloads is sampled only where it is the faster" {
	between "$(samples reloaded1400 -F ip | wc -l)" $((5000132 / 1400 - 5)) $((5000132 / 1400))
	samples reloaded2000 -F ip >reloaded.txt
	[ ! -s reloaded.txt ]
}

# bats test_tags=icx
@test "record: Ice Lake keeps branch records while it traces" {
	between "$(samples beside --itrace=e -F brstacksym | grep -c 'step')" 28 30
	# perf lists the taken branches: all of the 3 N + 15 but the two loops' last and three checks.
	# Each interrupt adds an end and a start of the trace, which are not counted.
	equal "$(samples beside --itrace=b -F flags,ip | grep -c -w -e call -e return -e jcc)" 300010
}

# bats test_tags=icx
@test "mem record: with hitm=1, the lines that two threads write are found modified" {
	samples hitm1 -F addr,data_src,ip,sym,symoff | grep 'SNP HitM.* share+' >hitm.txt
	# Each line changes hands in each of 200 rounds, at most at each of its 400,000 loads.
	between $(($(loads_of common) + $(loads_of neighbours))) $((2 * 200 / 3 - 10)) $((2 * 400000 / 3))
	equal "$(loads_of apart)" 0
	# The rest are the number of rounds, and up to two lines of the stack of each thread that moved.
	between $(($(wc -l <hitm.txt) - $(loads_of common) - $(loads_of neighbours))) 0 5

	samples hitm0 -F data_src >control.txt
	grep -q 'Local RAM' control.txt
	equal "$(grep -c HitM control.txt)" 0
}

# bats test_tags=icx
@test "late and empty NMIs and unasked status bits leave perf's samples right" {
	between "$(samples awkward -F event | grep -c instructions)" 163 168
	between "$(samples awkward -F event | grep -c branches)" 97 101
	between "$(jq .overflows awkward.json)" 260 269
}

# bats test_tags=icx
@test "pmi-loss leaves perf without samples" {
	# Only a switch of tasks reloads the counter, and there are 169 periods at most.
	between "$(jq .overflows lost.json)" 1 169
	equal "$(jq .nmis lost.json)" 0
	samples lost -F ip >lost.txt
	[ ! -s lost.txt ]
}

# bats test_tags=icx
@test "count-error changes the counts" {
	between "$(count inflated instructions:u)" 5250100 5250180
}

# bats test_tags=icx
@test "metrics-error moves the back end's share to another bucket" {
	between "$(bucket rotated retiring)" 50 100
}
