#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Recordings from real CPUs, with the answers that perf gives. $LOWSKID_CORPUS holds the test data
# of google/autofdo, google/perf_data_converter, KDAB/perfparser and mstange/linux-perf-data.

bats_require_minimum_version 1.5.0
load ../../support/json
load ../../support/same

setup() {
	[[ ${LOWSKID_CORPUS-} ]] || skip "LOWSKID_CORPUS is not set"
	cd "$LOWSKID_CORPUS" || return
	converter=perf_data_converter/perf.data
}

@test "corpus: every recording has its samples, and none is called damaged" {
	while read -r samples file; do
		lowskid report --format json "$file" | jq_true ".samples == $samples and .damage == null"
		[ "$(lowskid dump --only samples --format json "$file" | wc -l)" = "$samples" ]
		lowskid flame --format folded "$file" | grep -q .
	done <<-EOT
		3740 autofdo/propeller_sample_1.perfdata1
		29 perfparser/vector_gcc.lbr-callstack.data
		7 linux-perf-data/sleep.data
		7 linux-perf-data/sleep.compressed2.data
		13 $converter.branch-4.14
		8 $converter.branch_stack_spec
		1768 $converter.callgraph-3.8
		2 $converter.ctx_switch_namespaces-4.14
		13 $converter.group_desc-4.14
		4941 $converter.hw_and_sw-3.4
		7 $converter.hybrid_topology
		15 $converter.intel_pt-4.14
		191 $converter.lost_samples-4.4
		191 $converter.piped.lost_samples-4.4
		198 $converter.remmap-3.2
		14 $converter.weight_struct
		9 $converter.piped.header_features_aligned-6.12
		7 $converter.piped.no_attr_ids-4.14
	EOT
}

@test "corpus: a bundle of each recording has the same samples, and the same trace" {
	for file in autofdo/*.perfdata1 */*.data "$converter".*; do
		rm -rf "$BATS_TEST_TMPDIR/bundle"
		lowskid bundle --symfs . -o "$BATS_TEST_TMPDIR/bundle" "$file"
		commands=('dump --only samples,kernel,lost')
		[[ $file != *intel_pt* ]] || commands+=('path --show packets' 'path --show branches')
		for command in "${commands[@]}"; do
			# shellcheck disable=SC2086
			lowskid $command --symfs . "$file" >"$BATS_TEST_TMPDIR/before"
			# shellcheck disable=SC2086
			lowskid $command --symfs . "$BATS_TEST_TMPDIR/bundle/perf.data" | same "$BATS_TEST_TMPDIR/before" -
		done
	done
}

# FILE KEY TEST
report_holds() {
	lowskid report --sort "$2" --format json "$1" | jq_true "$3"
}

@test "corpus: objects, events, stacks and losses" {
	report_holds "$converter.callgraph-3.8" dso '.rows[0] | .dso == "chrome" and (.percent * 100 | round) == 6133'
	report_holds "$converter.remmap-3.2" dso '.rows[0] | .dso == "libfoo.so" and (.percent * 100 | round) == 9805'
	report_holds "$converter.hw_and_sw-3.4" pid '.losses.throttles == 27 and
		([.rows | group_by(.event)[] | map(.samples) | add] == [4734, 207])'
	report_holds "$converter.hybrid_topology" pid '.rows[0].event == "cpu_core/cycles:ppp/"'
	report_holds "$converter.lost_samples-4.4" pid '.lost == 2'
	report_holds "$converter.piped.lost_samples-4.4" pid '.lost == 2'
	report_holds perfparser/vector_gcc.lbr-callstack.data pid '.stacks.method == "lbr"'
}

@test "corpus: edges has the answers, and each edge as perf counts it" {
	lowskid edges --format json autofdo/propeller_sample_1.perfdata1 |
		jq_true '.branches == 119424 and .mispredicts == 5 and .edges[0].count == 15930'
	for file in autofdo/propeller_sample_1.perfdata1 "$converter".branch{-4.14,_stack_spec}; do
		same <(lowskid edges --format json "$file" |
			jq -r '.edges[] | "\(.count) \(.from)/\(.to)"' | sort) \
			<(perf script -f -i "$file" -F brstack | grep -oE '0x\w+/0x\w+' | grep -vx 0x0/0x0 |
				sort | uniq -c | awk '{ print $1, $2 }' | sort)
	done
}

@test "corpus: each block's cycles are those of perf script" {
	for file in autofdo/propeller_sample_1.perfdata1 "$converter".branch-4.14; do
		# Nothing says where the block of a sample's oldest record began. The first file is of user
		# mode, so its one return from the kernel is no block either.
		[[ $file == autofdo/* ]] && stray=^0xffff || stray=^none
		same <(lowskid edges --format json "$file" |
			jq -r '.blocks[] | .from as $from | .histogram[] | "\($from) \(.[0]) \(.[1])"' |
			awk '{ sums[$1 " " $2] += $3 } END { for (key in sums) print key, sums[key] }' | sort) \
			<(perf script -f -i "$file" -F brstack | sed 's| 0x0/0x0/[^ ]*||g' | awk -v stray="$stray" '
				{ for (i = 1; i < NF; i++) { split($i, part, "/"); if (part[6] && $i !~ stray) sums[part[1] " " part[6]]++ } }
				END { for (key in sums) print key, sums[key] }' | sort)
	done
}

@test "corpus: mem has perf's shares of the latency" {
	lowskid mem --sort level --format json "$converter.weight_struct" | jq_true '.rows |
		map([.level, .samples, (.percent * 100 | round)]) ==
			[["LFB", 5, 4226], ["L3", 4, 2939], ["L1", 4, 2388], ["L2", 1, 446]] and
		(map(.latency) | add) == 1725'
}

@test "corpus: a real trace has the packets that perf finds" {
	# perf swallows the padding after each packet, and splits the MODE packets by kind.
	perf report -D -i "$converter.intel_pt-4.14" 2>/dev/null |
		sed -n -E 's/^\.  [0-9a-f]{8}: ( [0-9a-f]{2})+ +([A-Z]+(\.PG.)?)\b.*/\2/p' |
		grep -v PAD | sort | uniq -c | awk '{ print $2 "," $1 }' >"$BATS_TEST_TMPDIR/perf.csv"
	grep -x TNT,69516 "$BATS_TEST_TMPDIR/perf.csv"
	lowskid path --show packets --format csv "$converter.intel_pt-4.14" | grep -v -e PAD -e count |
		sort | diff - <(sort "$BATS_TEST_TMPDIR/perf.csv")
}

@test "corpus: a trace whose code is not here is all gaps, and says so" {
	lowskid path --format json "$converter.intel_pt-4.14" 2>/dev/null |
		holds '.trace | .gaps.no_code > 0 and .instructions == 0'
}

@test "the registers of a published IBS sample decode as perf decoded them" {
	local file=${LOWSKID_CORPUS-}/published-counters/amd-ibs-registers.txt pair
	[ -f "$file" ] || skip "LOWSKID_CORPUS is not set"
	ibs-fields <"$file" >"$BATS_TEST_TMPDIR/ours"
	cat "$BATS_TEST_TMPDIR/ours"
	for pair in fetch_latency:Lat complete:Comp icache_miss:IcMiss l2_tlb_miss:L2TlbMiss \
		complete_to_retire:CompToRetCtr tag_to_retire:TagToRetCtr fused:BrnFuse \
		microcode:Microcode misaligned:DcMisAcc open_misses:OpDcMissOpenMemReqs; do
		grep -x "ibs_${pair%:*} $(grep -m1 -oP " ${pair#*:} +\K[0-9]+" "$file")" "$BATS_TEST_TMPDIR/ours"
	done
	grep -x 'ibs_physical 0x115cedfd40' "$BATS_TEST_TMPDIR/ours"
	grep -x 'op at 0x56016b2ea73d: store to 0x7f133c319ce0, L1' "$BATS_TEST_TMPDIR/ours"
}
