#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Intel PT: what perf and lowskid record is, branch for branch, what the model executed.
# shellcheck disable=SC2016 # The variables in quotes are jq's and awk's.

load ../support/guest

# guest_logged NUMBER NAME COMMAND...: the model's own list of branches is branches-NUMBER.txt.
guest_logged() {
	rig-ctl set "branch-log=$1"
	step "${@:2}"
	rig-ctl set branch-log=0
}

guest_record() {
	guest_logged "$1" "$2" lowskid record -N -o "$2.data" "${@:3}"
}

guest_main() {
	# Under PREEMPT_RT a write to the host makes switches, and perf would record those for ever.
	guest_logged 1 perf perf record -q -B -N --no-bpf-event -o /tmp/perf.data -e intel_pt/cyc/u \
		many-paths 1000
	cp /tmp/perf.data .
	rig-ctl msrs >before.msrs
	guest_record 2 user --pt -- many-paths 1000
	guest_record 3 filtered --pt=mtc --pt-filter descend --pt-filter dive -K none -- many-paths 200
	step edges lowskid record -N -o edges.data --pt -K none -- known-edges straight 3000
	step flight lowskid record -N -o flight.data --pt --keep-over 5ms -- rare-branch 3000
	step beside lowskid record -N -o beside.data --pt -b -e branches:u -c 10007 -K none -- known-loop 100000
	rig-ctl set pt-overflow=20000
	guest_record 4 overflow --pt -K none -- many-paths 1000
	rig-ctl set pt-overflow=0
	rig-ctl msrs >after.msrs
}

setup_file() {
	guest_run guest_main
}

# The branches of a file in the form of the model's list.
decoded() {
	lowskid path --show branches --format csv "$1" 2>/dev/null | awk -F, 'NR > 1 { print $2, $5, $7 }'
}

@test "perf's decoder reads the model's trace, and finds the model's branches" {
	step_gave perf 0
	perf script -i perf.data --itrace=be -F cpu,ip,addr |
		awk '{ gsub(/[][]/, "", $1); print $1 + 0, "0x" $2, "0x" $4 }' | same - branches-1.txt
}

@test "path finds them in perf's file too, at perf's times" {
	decoded perf.data | same - branches-1.txt
	paste <(perf script -i perf.data --itrace=b --ns -F time,ip | tr -d :) \
		<(lowskid path --show branches perf.data | awk '{ print $3 }') |
		awk '{ same += $1 == $3 } END { print same, NR; exit !NR || same < 0.98 * NR }'
}

@test "path gives the exact branches across libraries, signals, system calls and switches" {
	step_gave user 0
	decoded user.data | same - branches-2.txt
	(($(wc -l <branches-2.txt) > 50000))
	[ "$(cut -d' ' -f1 branches-2.txt | sort -u | xargs)" = "0 1" ]
}

@test "the calls nest through signals, longjmp and recursion, and their times add up" {
	lowskid path --format json user.data >calls.json
	holds '.trace | .emulated and .timing == "cyc" and (.gaps | add) == 0' calls.json
	holds '[.calls[] | select(.symbol == "round_run") | .depth] | length == 1000 and min == max' calls.json
	holds '[.calls[] | select(.symbol == "on_signal") | .depth] | length == 10 and min == max' calls.json
	holds '([.calls[] | select(.symbol == "descend") | .depth] | max - min) == 79' calls.json
	holds '(.calls | map(.self_ns) | add) / (.calls | map(select(.depth == 0).ns) | add) - 1 | fabs < 0.001' calls.json
}

@test "there is a line for each instruction, as perf has" {
	same <(lowskid path --show instructions perf.data 2>/dev/null | awk '{ print substr($4, 3) }') \
		<(perf script -i perf.data --itrace=i1i -F ip | tr -d ' ')
}

@test "address filters follow a program to where it is loaded" {
	step_gave filtered 0
	decoded filtered.data | same - branches-3.txt
	lowskid path --show branches --format json filtered.data |
		holds '[.branches[].from_symbol // empty | split("+")[0]] | unique == ["descend", "dive"]'
}

@test "edges counts exactly from a trace" {
	step_gave edges 0
	lowskid edges --format json edges.data >edges.json
	holds '.estimate.exact and .mispredicts == null' edges.json
	jq -r '.edges[], .fall_throughs[] | "\(.from_symbol) \(.to_symbol) \(.executions)"' edges.json | sort >found
	"$CHECKOUT/build/workloads/known-edges" straight 3000 edges | sort >known
	comm -12 known found | diff known -
	[ -s known ]
}

@test "the flight recorder keeps each slow message, and path shows its rare branch" {
	step_gave flight 0
	line=$(grep -n planted "$CHECKOUT/tests/workloads/rare-branch.c" | cut -d: -f1)
	for id in 617 1617 2617; do
		lowskid path --message $id --format json flight.data >"$id.json"
		holds '.partings[0] | .line == "rare-branch.c:'"$line"'" and .calls == "table_rebuild" and .times == 1' "$id.json"
		holds '.partings[0].ns > 0.9 * (.slow.ns - .typical.ns) and (.partings[0].ns | number) <= .slow.ns' "$id.json"
		holds '.slow.id == "'$id'" and first(.functions[].symbol | select(test("^\\w"))) == "work"' "$id.json"
	done
	lowskid path --message 617 --against 1617 --format json flight.data |
		holds '.partings | map(select(.calls == "table_rebuild")) == []'
}

@test "Perfetto gets the calls" {
	lowskid export --to perfetto -o - user.data |
		holds '[.traceEvents[] | select(.cat == "call" and .name == "round_run")] | length == 1000'
}

@test "an overflow is a gap, and what is shown around it did happen" {
	step_gave overflow 0
	lowskid path --format json overflow.data | holds '.trace.gaps | .overflow >= 3 and add == .overflow'
	lowskid path overflow.data | grep -F 'gaps where the hardware dropped packets'
	# The lines of the gaps themselves are the only ones that the model lacks.
	decoded overflow.data | grep -v ' 0x0 0x0$' >shown
	[ -s branches-4.txt ]
	[ "$(diff shown branches-4.txt | grep -c '^<')" -eq 0 ]
}

@test "every MSR is as perf left it" {
	module_only 'Linux leaves its last values in them'
	grep -q RTIT_OUTPUT_BASE before.msrs
	diff before.msrs after.msrs
}

@test "Ice Lake keeps branch records while it traces" {
	step_gave beside 0
	# The taken ones, less the ways into and out of the kernel: each timer tick has two.
	[ "$(decoded beside.data | grep -cvw 0x0)" -eq 300010 ]
	lowskid dump --only sample --format json beside.data | jq -s . |
		holds 'length >= 29 and all(.branches | length > 20)'
}
