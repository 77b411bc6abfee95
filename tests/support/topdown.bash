# SPDX-License-Identifier: GPL-2.0
# What the rig's tests of Top-Down share.
# shellcheck shell=bash

load "$CHECKOUT/tests/support/perf-topdown"

# Each workload, and the bucket that it is to have on top.
KNOWN_BUCKETS=(pointer-chase:Backend_Bound random-branches:Bad_Speculation
	straight-line:Frontend_Bound division-chain:Backend_Bound)

guest_topdown() {
	step "$1" lowskid topdown --all-user --format json "${@:2}"
}

# CORE: leaves CORE-WORKLOAD.out and .perf. Intel corrects Ice Lake's bytes the most.
guest_buckets() {
	local core=$1 workload run cpu
	local events=(-e "$(guest_topdown_events "$core")")

	cpu=$(awk '$1 == "Cpus_allowed_list:" { print $2 + 0 }' /proc/self/status)
	[[ $core != icx ]] || events=(--all-user -M TopdownL1)
	for workload in pointer-chase:1000000 random-branches:2000000 straight-line:200 \
		division-chain:1000000; do
		run=("${workload%:*}" "${workload#*:}")
		guest_topdown "$core-${workload%:*}" -- "${run[@]}"
		# If it moved during exec, Linux would add the slots that the last run left in that CPU.
		taskset -c "$cpu" perf stat "${events[@]}" -x ';' -o "$core-${workload%:*}.perf" -- "${run[@]}"
	done
}

# FILE BUCKET
perf_bucket_of() {
	local -A names=([Frontend_Bound]=fe-bound [Bad_Speculation]=bad-spec [Backend_Bound]=be-bound
		[Retiring]=retiring)

	grep -oP "[0-9.]+(?=;% +tma_${2,,}\b)" "$1" || perf_topdown_percent "$1" "${names[$2]}"
}

# CORE [KIND]: each workload has its own bucket on top, within 2 points of perf.
buckets_hold() {
	local pair run bucket

	for pair in "${KNOWN_BUCKETS[@]}"; do
		run=$1-${pair%:*}
		step_gave "$run" 0
		jq --arg kind "${2-}" '(.nodes, .cores) |= map(select((.core // "") == $kind))' \
			"$run.out" >"$run.json"
		holds "(.nodes | max_by(.percent).name) == \"${pair#*:}\" and
			.cores[0].bottleneck == \"${pair#*:}\" and
			([.nodes[].percent] | add - 100 | fabs) < 1e-6" "$run.json"
		for bucket in Frontend_Bound Bad_Speculation Backend_Bound Retiring; do
			near "$(bucket_of "$run.json" $bucket)" "$(perf_bucket_of "$run.perf" $bucket)" 2
		done
	done
}

# FILE BUCKET
bucket_of() {
	jq ".nodes[] | select(.name == \"$2\").percent" "$1"
}

# STEP NODE WORKLOAD LABEL: --locate went to that node, and then to that instruction.
located_holds() {
	local address
	address=$(nm "$CHECKOUT/build/workloads/$3" | awk -v label="$4" '$3 == label { print $1 }')

	step_gave "$1" 0
	holds ".located | .node == \"$2\" and (.rows[0] | .percent > 99 and
		.address == \"$(printf %#x "0x$address")\" and (.srcline | startswith(\"$3.c:\")))" "$1.out"
}
