#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The CPU models against the vendors' files. The corpus's perfmon is Intel's repository, and its
# pmu-events is Linux's tools/perf/pmu-events/arch/x86.

load ../checkout

setup() {
	intel=${LOWSKID_CORPUS-}/perfmon
	perf=${LOWSKID_CORPUS-}/pmu-events
}

needs() {
	[ -d "$1" ] || skip "LOWSKID_CORPUS has no ${1##*/}"
}

# CORE: its list, from the last of the parts that have it.
intel_list() {
	local files=("$intel"/*/events/*"$1"_core.json)
	echo "${files[-1]}"
}

case_print() {
	local IFS=$'\t'
	echo "$*"
}

compare() {
	python3 -B "$CHECKOUT/tests/support/vendors/$1.py"
}

@test "encodings and counters agree with Intel's lists" {
	needs "$intel"
	for pair in skx:skylakex icx:icelakex spr:sapphirerapids gnr:graniterapids \
		adl-p:goldencove adl-e:gracemont lnl-p:lioncove lnl-e:skymont ptl-p:cougarcove \
		ptl-e:darkmont cwf:clearwaterforest nvl-p:coyotecove nvl-e:arcticwolf; do
		case_print "${pair%:*}" "$(intel_list "${pair#*:}")"
	done | compare events
}

@test "those of the other models agree with perf's lists" {
	needs "$perf"
	for pair in hsw:haswell hsx:haswellx bdw:broadwell bdx:broadwellx skl:skylake \
		clx:cascadelakex icl:icelake tgl:tigerlake grt:alderlaken mtl-{p,e}:meteorlake \
		srf:sierraforest arl-{p,e}:arrowlake zen{2..6}; do
		[[ $pair == *:* ]] || pair=$pair:amd$pair
		case_print "${pair%:*}" "$perf/${pair#*:}"
	done | compare events
}

# Intel has published no formulas for Cougar Cove, Coyote Cove and Darkmont. They get those of the
# cores before them, over their own events.
@test "levels 1 to 3 of the newest Intel cores equal Intel's formulas" {
	needs "$intel"
	for pair in lnl-p:lioncove ptl-p:cougarcove nvl-p:coyotecove \
		lnl-e:skymont ptl-e:darkmont cwf:clearwaterforest; do
		formulas=E-core_TMA_Metrics.csv
		[[ $pair != *cove ]] || formulas=LNL/metrics/lunarlake_metrics_lioncove_core.json
		case_print "${pair%:*}" "$(intel_list "${pair#*:}")" "$intel/$formulas"
	done | compare formulas
}

@test "levels 1 and 2 of Zen 5 and 6 equal AMD's formulas" {
	needs "$perf"
	for cpu in zen5 zen6; do
		case_print "$cpu" "$perf/amd$cpu" "$perf/amd$cpu/pipeline.json"
	done | compare formulas
}
