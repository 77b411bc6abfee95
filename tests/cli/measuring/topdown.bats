#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0

bats_require_minimum_version 1.5.0
load ../../support/json

# Skylake's level 1: 4,000,000,000 slots, split 10, 15, 45 and 30.
EVENTS=(CPU_CLK_UNHALTED.THREAD IDQ_UOPS_NOT_DELIVERED.CORE UOPS_ISSUED.ANY
	'cpu/event=0xc2,umask=0x2/' int_misc.recovery_cycles)
COUNTS=(1000000000 400000000 1600000000 1200000000 50000000)
ANSWER='Frontend_Bound=10 Bad_Speculation=15 Backend_Bound=45 Retiring=30'

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# rows FORMAT [MARK]: each count, with MARK between its thousands, and its event.
rows() {
	local i count

	for i in "${!EVENTS[@]}"; do
		count=${COUNTS[i]}
		[ -z "${2-}" ] || count=$(rev <<<"$count" | sed 's/.../&_/g; s/_$//' | rev)
		# shellcheck disable=SC2059
		printf "$1\n" "${count//_/${2-}}" "${EVENTS[i]}"
	done
}

# nodes CPU [OPTION]...: the nodes of what standard input holds, on one line.
nodes() {
	lowskid topdown --import - --format json --cpu "$@" |
		jq -r '[.nodes[] | "\(.core // "")\(.name)=\(.percent * 10 | round / 10)"] | join(" ")'
}

@test "plain output reads the same in every locale" {
	for mark in '' ',' . ' ' "'" $'\xe2\x80\x99' $'\xc2\xa0' $'\xe2\x80\xaf'; do
		[ "$(rows '%20s      %s   #  1,5 %% of all branches' "$mark" | nodes skl)" = "$ANSWER" ]
		[ "$(rows '  1.000123456 CPU12 %s      %s:u' "$mark" | nodes skl)" = "$ANSWER" ]
	done
	[ "$(rows '%s %s' , | sed 's/1,000,000,000/1,00,00,00,000/' | nodes skl)" = "$ANSWER" ]
}

@test "any separator will do, and a share is read with it" {
	for s in ',' ';' ' ' $'\t' '|' ':' '::' '@@@'; do
		rows "%s$s$s%s${s}1000${s}50.00$s$s" >counts
		[ "$(nodes skl <counts)" = "$ANSWER" ]
		lowskid topdown --import counts --cpu skl --format json |
			jq_true 'all(.nodes[]; .measured_percent == 50)'
	done
	[ "$(rows '"%s","","%s","1000","100.00"\r' , | nodes skl)" = "$ANSWER" ]
}

@test "perf's JSON is read, with decimal commas too" {
	for point in . ','; do
		rows "{\"counter-value\" : \"%s${point}000000\", \"event\" : \"%s\", \"pcnt-running\" : 25${point}50, " >counts
		[ "$(nodes skl <counts)" = "$ANSWER" ]
		lowskid topdown --import counts --cpu skl --format json |
			jq_true '.nodes[0].measured_percent == 25.5'
	done
}

@test "intervals and CPUs add up, and each interval is reported" {
	{
		rows '1.000000001,CPU0,%s,,%s,1,100.00'
		rows '1.000000001,CPU1,%s,,%s,1,100.00'
		COUNTS=(2000000000 4000000000 800000000 800000000 0)
		rows '2.000000002,CPU0,%s,,%s,1,100.00'
		rows '2.000000002,CPU1,%s,,%s,1,100.00'
		rows 'summary,CPU0,%s,,%s,1,100.00'
	} >counts
	lowskid topdown --import counts --cpu skl --format json >out
	jq_true '.cores[0].slots == 24e9 and (.nodes[0].percent * 3 | round) == 110' out
	jq_true '[.intervals[] | select(.name == "Frontend_Bound") | .percent | round] == [10, 50]' out
}

# Four times the cycles of the usual counts, and half of the slots lost in the front end.
BUSY=(4000000000 8000000000 1600000000 1600000000 0)

# two FORMAT FIRST SECOND: the usual rows and then the busy ones, with a name for each @.
two() {
	rows "${1//@/$2}"
	COUNTS=("${BUSY[@]}")
	rows "${1//@/$3}"
}

# Standard input must add up to both.
is_sum() {
	lowskid topdown --import - --cpu skl --format json | holds '.cores[0].slots == 20e9 and
		(.nodes[0].percent | round) == 42 and all(.nodes[]; .doubt == null) and '"${1-true}"
}

CGROUP_FORMS=('%18s      %-32s @ #    0.25  insn per cycle    (50.00%%)'
	'%18s      %-32s @          ( +-  1.50%% )  (50.00%%)'
	'     1.001034012 CPU3 %18s      %-32s @   (50.00%%)'
	'%s,,%s,@,1000000,50.00,,' '%s;;%s;@;1,50%%;1000000;50,00;;' '"%s","","%s","@","1E+06","50"'
	'{"cpu" : "3", "counter-value" : "%s.000000", "unit" : "", "event" : "%s", "cgroup" : "@", "pcnt-running" : 50.00}')

@test "cgroups add up, in every form that perf prints" {
	local long
	long=$(printf 'pod%.0s' {1..100})
	for form in "${CGROUP_FORMS[@]}"; do
		for names in 'idle.slice engine.slice' '7 70' "$long/a $long/b"; do
			two "$form" "${names% *}" "${names#* }" | is_sum '.nodes[0].measured_percent == 50'
		done
	done
}

@test "a cgroup is not added to one that holds it" {
	for form in "${CGROUP_FORMS[@]}"; do
		for names in 'a/b a' 'a /'; do
			two "$form" "${names% *}" "${names#* }" >counts
			lowskid topdown --import counts --cpu skl --format json | holds '.cores[0].slots == 16e9'
		done
	done
}

@test "events of different cgroups are not divided without a doubt" {
	rows '%s,,%s,a,1000,100.00,,' | sed '2s/,a,/,b,/' |
		lowskid topdown --import - --cpu skl --format json | holds '.nodes[0].doubt | test("cgroups")'
}

@test "appended runs add up, with or without a line between them" {
	for form in '%s,,%s,1000,100.00,,' '{"counter-value" : "%s.000000", "event" : "%s"}'; do
		two "$form" | is_sum
		two "$form" | sed '2p; 7p' | is_sum
		two "$form" | sed '1i# started on Monday' | sed '7i# started on Tuesday' | is_sum
	done
	two '%s,,%s,1000,100.00,,' | sed -e '2{h;s/^[0-9]*/<not counted>/;G}' -e 7p | is_sum
	two '%s %s' | sed "1~5i Performance counter stats for 'true':" | is_sum
	two '@,%s,,%s,1000,100.00,,' 2.000000001 1.000000001 | is_sum '(.seconds | round) == 3'
	two '@,%s,,%s,1000,100.00,,\r' 1.000000001 2.000000001 | sed $'1~5s/^/\xef\xbb\xbf/' |
		is_sum '(.seconds | round) == 2'
	two '@%s,,%s,1000,100.00,,' 1.000000001, '' | is_sum '.seconds == null'
	two '@%s,,%s,1000,100.00,,' '' 1.000000001, | is_sum '.seconds == null'
}

@test "a summary is no further run, and rows that disagree are doubted" {
	{
		two '@,%s,,%s,1000,100.00,,' 1.000000001 2.000000001
		COUNTS=(5000000000 8400000000 3200000000 2800000000 50000000)
		rows '%s,,%s,1000,100.00,,'
	} | is_sum '(.seconds | round) == 2'
	two '%s,,%s,1000,100.00,,' | head -n 7 | lowskid topdown --import - --cpu skl --format json |
		holds '.nodes[0].doubt | test("disagree")'
}

@test "threads add up, whatever their names" {
	for name in 'Worker #1' '[pool]' 1.5-app a,b; do
		for form in '@ %18s      %s' '@;%s;;%s;1000;100.00;;' \
			'{"thread" : "@", "counter-value" : "%s.000000", "event" : "%s"}'; do
			two "$form" "$name-41" "$name-42" | is_sum '.intervals == null'
		done
	done
}

@test "the spread of -r is not taken for a share, with a decimal comma either" {
	for spread in 1.25 1,25; do
		rows "%s,,%s,$spread%%,1000000,50.00,," | lowskid topdown --import - --cpu skl --format json |
			holds '.nodes[0] | .measured_percent == 50 and .doubt == null'
	done
}

@test "no option is taken and then ignored" {
	refused() {
		run -2 lowskid "${@:2}"
		[[ $output == *"$1"* ]]
	}
	rows '%s;;%s' >counts
	refused 'give it once' topdown --import other --import counts --cpu skl
	refused 'JSON alone' topdown --import counts --cpu skl -o - --format csv
	refused 'not both' topdown --import counts --cpu skl --smt --no-smt
	refused 'not both' topdown --all-user --all-kernel -- true
	refused 'one option' topdown -C 0 --cpu 1 -- true
	refused 'located code alone' topdown --locate --per-function --format csv -- true
	refused 'once' doctor -C 0 -C 1
	refused 'one event' skid -e cycles -e branches
	refused 'one event' skid -e cpu/event=1,umask=2/,branches
	refused 'modifiers' skid -e cpu/event=1,umask=2/k
	refused 'prints nothing' selftest --loop 1 --format json
	refused 'runs no check' selftest --loop 1 overhead
	refused 'not both' selftest --format csv precise overhead
	run -1 lowskid selftest --loop 1 -C 1000
	[[ $output == *affinity* ]]
}

@test "the events say whether SMT was on, unless an option does" {
	{
		rows '%s;;%s'
		printf '%s\n' '1600000000;;CPU_CLK_UNHALTED.THREAD_ANY' '50000000;;INT_MISC.RECOVERY_CYCLES_ANY'
	} >counts
	[[ $(nodes skl <counts) == 'Frontend_Bound=12.5 Bad_Speculation=15.6 '* ]]
	[ "$(nodes skl --no-smt <counts)" = "$ANSWER" ]
}

@test "each core type has its own tree, and its level 1 sums to 100" {
	printf '%s\n' '600,,cpu_core/slots/' '60,,cpu_core/topdown-fe-bound/' \
		'120,,cpu_core/topdown-bad-spec/' '180,,cpu_core/topdown-be-bound/' \
		'240,,cpu_core/topdown-retiring/' '6,,cpu_core/INT_MISC.UOP_DROPPING/' \
		'7,,cpu_core/cycles/' '100,,cpu_atom/cycles/' '250,,cpu_atom/TOPDOWN_FE_BOUND.ALL/' \
		'250,,cpu_atom/TOPDOWN_BE_BOUND.ALL/' '125,,cpu_atom/TOPDOWN_RETIRING.ALL/' >counts
	[ "$(nodes adl <counts)" = "PFrontend_Bound=9 PBad_Speculation=21 PBackend_Bound=30 PRetiring=40 \
EFrontend_Bound=40 EBad_Speculation=0 EBackend_Bound=40 ERetiring=20" ]
	run -0 lowskid topdown --import counts --cpu adl
	[[ $output == *'40.0%?'*'Too uncertain to trust'* ]]
}

@test "a missing event leaves its nodes out and is named" {
	rows '%s;;%s' | sed '/IDQ/s/^[0-9]*/<not counted>/' >counts
	run --separate-stderr lowskid topdown --import counts --cpu skl -l1
	[ "$status" -eq 0 ]
	[[ $output == *Retiring* && $output != *Frontend_Bound* && $output != *Backend_Bound* ]]
	[[ ${stderr-} == *'2 nodes'*IDQ_UOPS_NOT_DELIVERED.CORE* ]]
}

@test "the text names the bottleneck and its fix, and --all shows the rest" {
	{
		rows '%s;;%s'
		printf '%s\n' '50000000;;IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE' \
			'600000000;;CYCLE_ACTIVITY.STALLS_MEM_ANY' '0;;EXE_ACTIVITY.BOUND_ON_STORES' \
			'750000000;;CYCLE_ACTIVITY.STALLS_TOTAL' '0;;EXE_ACTIVITY.1_PORTS_UTIL' \
			'0;;EXE_ACTIVITY.2_PORTS_UTIL'
	} >counts
	run -0 --separate-stderr lowskid topdown --import counts --cpu skx -l2
	[[ $output == *'Bottleneck: Backend_Bound.Memory_Bound, 36.0%'*'Usual fix: '* ]]
	[[ $output != *Fetch_Latency* ]]
	run -0 --separate-stderr lowskid topdown --import counts --cpu skx -l2 --all
	[[ $output == *'Fetch_Latency  '*' 5.0%'* ]]
}

@test "a model's sentence that goes over two lines is joined by one space" {
	rows '%s %s' | lowskid topdown --import - --format json --cpu skl >out.json
	jq_true '.cores[0].meaning | contains("waiting for data")' out.json
}

@test "input that cannot give an answer is refused with the cause" {
	refused() {
		run lowskid topdown --import counts "${@:3}"
		[[ $status == "$1" && $output == *"$2"* ]]
	}
	refused 1 'No such file' --cpu skl
	echo '5,,branches' >counts
	refused 1 'lacks the raw Top-Down counts' --cpu icx
	refused 2 'needs --cpu'
	refused 2 'there are ' --cpu pentium
	refused 2 'need --perfmon' --cpu icx -l4
	refused 2 'measures nothing' --cpu icx true
	rows '%s,,%s' | sed '2s/400000000/4E+08/' >counts
	refused 1 'line 2: the count of IDQ_UOPS_NOT_DELIVERED.CORE' --cpu skl
	rows '{"counter-value":"%s","event":"%s"}' | jq -sc . >counts
	refused 1 'line 1 is not one whole row' --cpu skl
	rows '{"counter-value":"%s","event":"%s"}' | jq . >counts
	refused 1 'line 2 is not one whole row' --cpu skl
	: >counts
	refused 1 'it is empty' --cpu skl
	rows '%s,,%s' | iconv -t UTF-16 >counts
	refused 1 'UTF-16' --cpu skl
}

@test "diff shows how the bottleneck moved, in shares and in slots" {
	rows '%s;;%s' | lowskid topdown --import - --cpu skl -o before
	COUNTS=(600000000 400000000 1600000000 1200000000 50000000)
	rows '%s;;%s' | lowskid topdown --import - --cpu skl -o after
	sed -i $'1s/^/\xef\xbb\xbf/; s/$/\r/' before after
	run -0 lowskid diff before after
	[[ $output == *'moved from Backend_Bound to Bad_Speculation'*'(-40.0%)'* ]]
	lowskid diff --format json before after | jq_true '.nodes[] | select(.name == "Bad_Speculation") |
		(.change_points | round) == 10 and .before_slots == 6e8 and .after_slots == 6e8'

	head -c 300 after >short
	run lowskid diff before short
	[[ $status -eq 1 && $output == *"short is not a run that 'topdown -o' saved"* ]]
}

@test "--perfmon adds events and deeper nodes" {
	mkdir -p perfmon/X
	printf '%s\n' 'GenuineIntel-6-55-[01234],V1,/X/events.json,core,,,' \
		'GenuineIntel-6-55-[01234],V1,/X/metrics.json,metrics,,,' >perfmon/mapfile.csv
	echo '{"Events": [{"EventName": "NEW.ONE", "EventCode": "0x77", "UMask": "0x01"}]}' >perfmon/X/events.json
	jq -n '{Metrics: [["Retiring", 1], ["Heavy_Operations", 2], ["Microcode_Sequencer", 3], ["Deep", 4]] |
		map({MetricName: .[0], Level: .[1], Category: "TMA", Formula: "100 * a / ( b * ( 2 if smt else 1 ) )",
		Events: [{Name: "NEW.ONE:c2", Alias: "a"}, {Name: "CPU_CLK_UNHALTED.THREAD", Alias: "b"}],
		Constants: [{Name: "HYPERTHREADING_ON", Alias: "smt"}]})}' >perfmon/X/metrics.json
	rows '%s;;%s' >counts
	echo '70000000;;cpu/event=0x77,umask=1,cmask=2/' >>counts
	[ "$(nodes skx --perfmon perfmon -l4 <counts)" = "$ANSWER Retiring.Heavy_Operations.Microcode_Sequencer.Deep=7" ]
	lowskid list --cpu skx --perfmon perfmon new.one | grep 'event=0x77,umask=0x01'
	run lowskid list --cpu clx --perfmon perfmon
	[[ $status -eq 1 && $output == *'has no events for'* ]]
}

@test "list finds events in any letter case, and suggests" {
	lowskid list --cpu icx --format json 'mem_load_retired.*3_miss' |
		jq_true '[.events[] | [.name, .encoding]] == [["MEM_LOAD_RETIRED.L3_MISS", "event=0xd1,umask=0x20"]]'
	lowskid list --cpu adl --format json topdown | jq_true '[.events[].core] | unique == ["E", "P"]'
	run lowskid list --cpu icx branch-mises
	[[ $status -eq 1 && $output == *'did you mean branch-misses'* ]]
}

@test "every node of toplev's answers matches within 0.1" {
	vectors=("${LOWSKID_CORPUS-}"/../topdown/*.stat)
	[ -f "${vectors[0]}" ] || skip "LOWSKID_CORPUS has no Top-Down vectors beside it"
	for file in "${vectors[@]}"; do
		name=${file##*/}
		lowskid topdown --import "$file" --cpu "${name%%-*}" -l3 --format json |
			jq_true --rawfile expected "${file%.stat}.expected" '
				(.nodes | map({(.name): .percent}) | add) as $got |
				$expected | rtrimstr("\n") | split("\n") | map(split(" ")) |
				all((.[1] | tonumber) - $got[.[0]] | fabs <= 0.1)'
	done
}

# FILE CPU LEAST [NODE]...: LEAST or more nodes have the figures that perf printed, but for the NODEs.
published_match() {
	local file=$LOWSKID_CORPUS/published-counters/$1

	lowskid topdown --import "$file" --cpu "$2" -l3 --format json | jq --rawfile text "$file" '
		[$text | scan("([0-9.]+)[ ,]?% +(?:tma_)?([A-Za-z_]+(?: [A-Z][a-z]+)?)") |
			{ name: .[1] | ascii_downcase | sub(" "; "_"), percent: .[0] | tonumber }] as $printed |
		[.nodes[] | .name |= (split(".")[-1] | ascii_downcase) | .name as $name | .percent as $ours |
			[$printed[] | select(.name == $name).percent - $ours | fabs] | select(length > 0) |
			{ $name, off: min }] | { count: length, differ: map(select(.off > 0.1).name) }' |
		holds ".count >= $3 and .differ == $(jq -nc '$ARGS.positional' --args "${@:4}")"
}

@test "counts that people published give the percentages that perf printed beside them" {
	[ -d "${LOWSKID_CORPUS-}/published-counters" ] || skip "LOWSKID_CORPUS is not set"
	published_match tgl-class-topdownl1.txt tgl 4
	published_match tgl-class-topdownl1-interval.csv tgl 4
	published_match spr-class-l2.txt spr 11
	# toplev differs from perf here too.
	published_match clx-smt-topdownl1.txt clx 4 backend_bound
	# The E core's row comes twice, and perf took the other.
	published_match adl-topdownl1.txt adl 8 bad_speculation
	published_match adl-topdownl3-pcore.txt adl 10
	lowskid topdown --import "$LOWSKID_CORPUS/published-counters/skl-topdownl1.txt" --cpu skl --format json |
		holds '[.nodes[].percent * 10 | round] == [136, 319, 69, 475]'
}

@test "so do those of a Zen 4, to within the difference between its groups" {
	[ -d "${LOWSKID_CORPUS-}/published-counters" ] || skip "LOWSKID_CORPUS is not set"
	lowskid topdown --import "$LOWSKID_CORPUS/published-counters/amd-zen4-class-pipeline-l2.txt" \
		--cpu zen4 -l2 --format json |
		holds '.nodes | map({ (.name | split(".")[-1]): (.percent * 10 | round) }) | add |
			(.Light_Operations - 634 | fabs) <= 1 and del(.Light_Operations) == {
			Frontend_Bound: 186, Fetch_Latency: 115, Fetch_Bandwidth: 71, Bad_Speculation: 55,
			Branch_Mispredicts: 55, Machine_Clears: 0, Backend_Bound: 123, Memory_Bound: 78,
			Core_Bound: 44, Retiring: 635, Heavy_Operations: 0, SMT_Contention: 3 }'
}

@test "Zen 5 has eight slots a cycle, and its own event for restarts" {
	printf '%s,,%s,1,100.00,,\n' 1000 ls_not_halted_cyc 4000 ex_ret_ops 4800 de_src_op_disp.all \
		1600 de_no_dispatch_per_slot.no_ops_from_frontend 1200 de_no_dispatch_per_slot.backend_stalls \
		400 de_no_dispatch_per_slot.smt_contention 30 ex_ret_brn_misp 10 bp_redirects.resync |
		lowskid topdown --import - --cpu zen5 -l2 --format json |
		holds '[.nodes[].percent * 10 | round] == [200, 100, 75, 25, 150, 500, 50]'
}
