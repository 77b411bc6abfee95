#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# roofline, explain and skid against known answers. All of it is emulated.

load ../../support/guest

guest_explain() {
	step "$1" lowskid explain --format json -o "$1.html" -- "${@:2}"
}

guest_roofline() {
	# Without this, memory is as fast as a cache and there is no ridge to speak of.
	rig-ctl set miss-ns=10000
	step dot lowskid roofline --format json -o dot.svg -- kernels dot 20
	step axpy lowskid roofline --format json -- kernels axpy 20
	guest_explain streaming kernels axpy 10
	rig-ctl set miss-ns=0
}

# L1 L2: their bandwidths. The emulator's caches cost no time, so the roofs have to be made up.
guest_roofs_plant() {
	printf '{ "threads": 1, "roofs": [{ "name": "SSE", "bits": 32, "bytes": 0, "rate": 1e9 },
		{ "name": "SSE", "bits": 64, "bytes": 0, "rate": 5e8 },
		{ "name": "L1", "bits": 0, "bytes": 1, "rate": %s },
		{ "name": "L2", "bits": 0, "bytes": 1, "rate": %s },
		{ "name": "L3", "bits": 0, "bytes": 1, "rate": 5e8 },
		{ "name": "DRAM", "bits": 0, "bytes": 1, "rate": 2e8 }] }' "$@" |
		tee "$XDG_CACHE_HOME"/lowskid/peaks-*.json >/dev/null
}

guest_levels() {
	guest_roofs_plant 2e10 8e9
	step matmul lowskid roofline --format json -- kernels matmul 30
	guest_roofs_plant 2e9 8e8
	step in-l1 lowskid roofline --format json -- kernels dot 10000 8192
	step in-l2 lowskid roofline --format json -- kernels dot64 1500 65536
	guest_explain double kernels dot64 1500 65536
}

guest_main() {
	export XDG_CACHE_HOME=/tmp
	guest_roofline
	guest_levels
	guest_explain pointer-chase pointer-chase 10000000
	guest_explain random-branches random-branches 20000000
	guest_explain straight-line straight-line 3000
	guest_explain division-chain division-chain 30000000
	guest_explain lock idler lock 2000
	guest_explain spin idler spin 2000
	guest_explain book "$CHECKOUT/build/examples/orderbook" -c 1,1 -n 1000 -e 50 -d 20000

	step skid lowskid skid --format json
	step skid-miss lowskid skid --format json --loop miss
	step skid-branch lowskid skid --format json --loop branch
	rig-ctl set pmi-delay=600
	step skid-late lowskid skid --format json
	rig-ctl set pmi-delay=0
	lowskid record -o fields.data -e mem-loads/ldlat=3/upp -c 211 -d -I -b -- pointer-chase 20000
}

setup_file() {
	guest_run guest_main --timeout 900 >&2
}

@test "a dot product has 0.25 FLOP/byte and AXPY 0.17, and bandwidth bounds both" {
	for pair in dot:0.25 axpy:0.167; do
		step_gave "${pair%:*}" 0
		holds ".points[:2] | .[1].name == \"${pair%:*}\" and all(.bound == \"bandwidth\" and
			.level == \"DRAM\" and (.intensity / ${pair#*:} - 1 | fabs) < 0.1)" "${pair%:*}.out"
	done
	holds '.emulated and (.traffic | test("L2"))' dot.out
}

# The counters are multiplexed, and the emulator's pace is uneven, so the margins are wide.
@test "a dot product that fits L1 or L2 is bound by that cache, in its own precision" {
	step_gave in-l1 0
	holds '.bits == 32 and (.points[0] | [.bits, .level, .bound] == [32, "L1", "bandwidth"] and
		(.intensity / 0.25 - 1 | fabs) < 0.4)' in-l1.out
	steps_passed in-l2 double
	holds '.bits == 64 and (.points[0] | [.bits, .level, .bound] == [64, "L2", "bandwidth"] and
		(.intensity / 0.125 - 1 | fabs) < 0.4)' in-l2.out
	holds 'any(.findings[]; .step == "roofline" and (.text | test("bandwidth bound.*L2 bandwidth.*in FP64")))' double.out
}

@test "a blocked matrix product lies right of the ridge" {
	step_gave matmul 0
	holds '.points[0] | .bound == "compute" and .intensity > (.ridge | number)' matmul.out
}

@test "explain reaches the planted line of each workload, and says how often it runs" {
	local -A planted=([pointer-chase]='Backend_Bound.Memory_Bound:asm volatile'
		[random-branches]='Bad_Speculation:asm volatile' [straight-line]='Frontend_Bound:asm volatile'
		[division-chain]='Backend_Bound.Core_Bound:value / divisor')
	local name line
	for name in "${!planted[@]}"; do
		step_gave "$name" 0
		head -n 1 "$name.err" | grep -F 'up to 9 times'
		line=$(grep -n -F "${planted[$name]#*:}" "$CHECKOUT/tests/workloads/hardware/$name.c" | cut -d : -f 1)
		holds ".activity == \"computing\" and .srcline == \"$name.c:$line\" and .skipped == {} and
			(.bottleneck | startswith(\"${planted[$name]%%:*}\")) and
			any(.findings[]; .step == \"locate\" and .percent > 30)" "$name.out"
	done
}

@test "a program that waits or polls is sent elsewhere, and not to a cache analysis" {
	steps_passed lock spin book
	holds '.activity == "waiting" and .bottleneck == null and
		(.findings[0] | .percent > 80 and (.text | test("waiting.*lowskid offcpu")))' lock.out
	holds '.activity == "polling" and .bottleneck == null and
		(.findings[0].text | test("flag_watch.*lowskid tail"))' spin.out
	holds 'any(.findings[]; .step == "tail")' book.out
}

@test "the page has its charts and source, and Chromium finds no fault and no network in it" {
	command -v chromium || skip 'chromium is not installed'
	step_gave streaming 0
	HOME=$PWD chromium --headless --no-sandbox --disable-gpu --enable-logging=stderr --v=0 \
		--host-resolver-rules='MAP * ~NOTFOUND' --disable-background-networking \
		--log-net-log=net.json --dump-dom "file://$PWD/streaming.html" >dom.html 2>chromium.log
	grep -F 'class="roofline"' dom.html
	grep -F 'y[i] += a * x[i];' dom.html
	grep -F 'aria-label="Flame graph"' dom.html >/dev/null
	# The page's own policy forbids any request, so that an attempt would be on the console.
	[ "$(grep -c CONSOLE chromium.log)" -eq 0 ]
	[ "$(grep -c '"initiator":"\(null\|file\)' net.json)" -eq 0 ]
}

# The model's interrupt comes at the end of QEMU's block, of up to 512 instructions, after its delay.
@test "skid is none for a precise event, and the model's own for a plain one" {
	for name in skid skid-miss skid-branch; do
		step_gave $name 0
		holds '.events | all(.samples > 150) and all(.[1:][]; .most == 0) and .[0].least > 0' $name.out
	done
	holds '.events[0] | .least == .most and (.most | number) < 512' skid.out
	step_gave skid-late 0
	holds '.events[0].least >= 600 and .events[1].most == 0' skid-late.out
}

@test "dump has every field of a PEBS record, as JSON Lines and as CSV" {
	lowskid dump --only sample --format json fields.data | jq -s 'map(select(.symbol == "chase"))' |
		holds 'length > 50 and any(.level == "DRAM" and .latency == 200) and
			all(.data_address and .data_source and .rsi and .r15 and .branches[0].cycles > 0)'
	lowskid dump --only sample --format csv fields.data | grep -m1 'chase.*data_source.*rflags.*cycles'
}
