#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The main job, with KPTI on: samples and stacks against known answers and against perf.

load ../support/guest

guest_callers() {
	# At an interrupt a sample, as on Skylake, a shorter period would be throttled.
	step alone lowskid record -o alone.data -e instructions:upp -c 30011 --call-graph lbr -- callers 6000

	# The stranger makes calls of its own on both CPUs, all the while.
	cp "$(command -v callers)" /tmp/stranger
	/tmp/stranger 100000000 2 &
	step threads lowskid record -o threads.data -e instructions:upp -c 30011 --call-graph lbr -K sched -- \
		callers 1500 4
	step one-thread lowskid record -o one-thread.data --all-user -c 10007 -K none -t $! -- sleep 0.3
	step attach lowskid record -o attach.data --all-user -c 10007 -K none -p $! -- sleep 0.5
	step cpu lowskid record -o cpu.data -e cycles:upp -c 10007 -C 1 -- sleep 0.5
	lowskid report --format json --sort comm,symbol cpu.data >cpu.json
	lowskid report --format json --sort tid,symbol attach.data >attach.json
	kill $!
}

guest_sqlite() {
	local sql=(sqlite3 :memory: 'with recursive n(i) as (select 1 union all select i + 1 from n
		where i < 12000) select count(distinct hex(i * i)) from n')
	lowskid record -o sql.data -e instructions:upp -c 10007 -- "${sql[@]}"
	perf record -q -N -B --no-bpf-event -o sql.perf -e instructions:upp -c 10007 -- "${sql[@]}"
}

# Long enough for a standard error of 0.6% in the rarest edge that is compared.
guest_edges() {
	local way
	for way in straight crossed; do
		lowskid record -o $way.data -b -e br_inst_retired.near_taken:upp -c 211 -m 64M -- \
			known-edges $way 600000
	done
}

guest_main() {
	guest_callers
	# At an interrupt a sample, this rate would be throttled.
	[[ $RIG_CPU == skx ]] || guest_edges
	lowskid record -o sharing.data --mem -c 211 -- sharing 20
	lowskid record -o queues.data --mem -c 211 -- queues 20
	guest_sqlite
	# The default period is long, so each mode has work for tens of samples.
	step default lowskid record -o default.data -- \
		sh -c 'dd if=/dev/zero of=/dev/null bs=1 count=20000; exec callers 10000'
	step freq lowskid record -o freq.data --all-user --call-graph lbr -F 99999 -- callers 500
	# An E core has no such event.
	step precise lowskid record -o precise.data -e MEM_LOAD_RETIRED.L3_MISS:ppp -c 211 -- \
		taskset -c 0 pointer-chase 200000
	step plain lowskid record -o plain.data -e MEM_LOAD_RETIRED.L3_MISS:u -c 1009 -- \
		taskset -c 0 pointer-chase 200000
	step branches taskset -c 1 \
		lowskid record -o branches.data -e branches:upp -c 10007 -j any_call -- known-loop 300000
	step frozen taskset -c 1 \
		lowskid record -o frozen.data -e branches:u -c 10007 -b -- known-loop 300000
	step two taskset -c 1 lowskid record -o two.data -e instructions:upp,branches:upp -c 10007 -- \
		known-loop 1000000
	step kernel lowskid record -o kernel.data -e instructions:kpp -c 50021 -g --kernel-stacks -- \
		dd if=/dev/zero of=/dev/null bs=1 count=5000
	# The command stops its own recorder, which then drains nothing until the end.
	step starved rig-ctl span -o starved.json -- \
		lowskid record -o starved.data -e instructions:upp -c 2003 -g -m 64K -- \
		sh -c 'kill -STOP $PPID; callers 1500 2; kill -CONT $PPID; callers 100'
}

setup_file() {
	guest_run guest_main --append pti=on >&2
}

# Skylake's records have no room for them.
batches_lbrs() {
	[ "$RIG_CPU" = skx ] && echo false || echo true
}

# The share of the leaf's samples that came through the heavy caller.
heavy_percent() {
	lowskid flame --no-inline --format folded "$1" | awk '
		/;caller_heavy;leaf / { heavy += $NF }
		/;leaf / { all += $NF }
		END { print 100 * heavy / all }'
}

@test "with no options it takes precise cycles in both modes and unwinds, and says so" {
	step_gave default 0
	# Naming the event would leave out the counters that these samples carry.
	[[ $RIG_DRIVER-$RIG_CPU == module-[lp][nt]l ]] || event='-e cycles:ppp '
	grep -E "running as: lowskid record --driver $RIG_DRIVER ${event-}-c [0-9]+ --call-graph unwind" default.err
	lowskid dump --header default.data | holds '.events[0].name | test("cycles.*ppp")'
	lowskid report --format json default.data |
		holds '.rows[0].symbol == "leaf" and .kernel_samples > 0 and .stacks.whole > 0.8 * .samples'
	lowskid report default.data | grep -E '^Modes +[0-9.]+% user, [0-9.]+% kernel'
}

@test "-F picks a prime period, prints it, and stays batched" {
	step_gave freq 0
	period=$(grep -oP -- ' -c \K[0-9]+' freq.err)
	[ "$(factor "$period")" = "$period: $period" ]
	lowskid dump --header freq.data |
		holds ".capture.batched == $(batches_lbrs) and
			(.host.tsc_khz * 1000 / $period / 99999 - 1 | fabs) < 0.01"
}

@test "two callers split a leaf 3:1, with whole stacks and no frame pointers" {
	step_gave alone 0
	near "$(heavy_percent alone.data)" 75 2
	lowskid report --format json alone.data |
		holds '.samples > 3000 and .lost == 0 and .stacks.whole == .samples'
}

@test "so do four migrating threads, and a busy stranger's frames never appear" {
	step_gave threads 0
	near "$(heavy_percent threads.data)" 75 2
	lowskid report --format json --children --sort comm,dso threads.data >threads.json
	holds '.samples > 3000 and .unresolved == 0 and
		all(.rows[]; .comm == "callers" and .dso != "stranger")' threads.json
	lowskid dump --format json threads.data >threads.events
	# Linux's perf can lose a thread's calls when another exits.
	if [[ $RIG_DRIVER == perf ]]; then
		holds '.stacks.whole > 0.75 * .samples' threads.json
		[[ ${RIG_KERNEL-} != newest ]] || holds '.stacks.whole + .stacks.stale == .samples' threads.json
		first_exit=$(jq -s 'map(select(.type == "exit" and .comm == "callers").ns) | min / 1e9' threads.events)
		lowskid report --format json --time ",$first_exit" threads.data |
			holds '.samples > 750 and .stacks.whole == .samples'
	else
		holds '.stacks.whole == .samples' threads.json
	fi
	# The stranger did run between them, and each worker did move.
	jq -s '{
		stranger: map(select(.type == "switch" and .comm == "stranger")) | length,
		moved: map(select(.symbol == "leaf")) | group_by(.tid) | map(map(.cpu) | unique)
	}' threads.events | holds '.stranger > 10 and .moved == [[0, 1], [0, 1], [0, 1], [0, 1]]'
}

@test "-p takes all of a process's threads, -t only one, and -C a whole CPU" {
	steps_passed attach one-thread cpu
	holds '[.rows[] | select(.symbol == "leaf")] | length == 2' attach.json
	# The named thread only waits for the others.
	lowskid report --format json one-thread.data | holds '.samples == 0'
	holds '.rows[0] | .comm == "stranger" and .symbol == "leaf"' cpu.json
	lowskid dump --only samples --format json cpu.data | jq -s . | holds 'all(.cpu == 1)'
}

# Samples in the chase's loop, and those of them on its load.
chase_samples() {
	local load
	load=$(nm "$CHECKOUT/build/workloads/pointer-chase" | awk '$3 == "chase_load" { print $1 }')
	lowskid report --format json --sort symbol,insn "$1" | jq --arg load "$(printf %#x "0x$load")" '
		(.rows[] | select(.address == $load and (.location | startswith("chase")))) //
			{ samples: 0 } | .samples' >on-load
	lowskid report --format json --sort symbol "$1" |
		jq --slurpfile on on-load '{ on_load: $on[0], loop: ([.rows[] |
			select(.symbol | startswith("chase")) | .samples] | add) }'
}

@test "every precise sample of a cache miss lands on the load, and a plain one skids" {
	steps_passed precise plain
	chase_samples precise.data | holds '.loop > 800 and .on_load == .loop'
	chase_samples plain.data | holds '.loop > 150 and (.on_load | number) < .loop / 2'
}

@test "each counter of two gets its own samples, and its exact count" {
	step_gave two 0
	lowskid dump --header two.data | holds '[.events, .counts] | transpose |
		group_by(.[0].name) | map(map(.[1]) | add) == [3000016, 5000132]'
	lowskid report --format json --sort dso two.data |
		holds '[.rows[] | .samples] == [499, 299]'
}

# A switch clears the LBRs, so a sample just after one has fewer.
@test "branch records keep to their filter, and hold none of the handler's" {
	steps_passed branches frozen
	lowskid dump --only samples --format json branches.data | jq -s . |
		holds 'length == 89 and ([.[].branches[].from] | length > 86 * 32 and (unique | length) == 1)'
	lowskid dump --only samples --format json frozen.data | jq -s . |
		holds 'length == 89 and ([.[].branches[].from] | length > 86 * 32 and (unique | length) == 3)'
}

# WAY: how far off each edge is that has 1% of the flow, in percent. On a busy host the module
# may pause, which lowers every count alike; then it is the shares that are compared.
edge_errors() {
	"$CHECKOUT/build/workloads/known-edges" "$1" 600000 edges >exact
	lowskid edges --format json "$1.data" | jq --rawfile exact exact '
		([.edges[], .fall_throughs[] | { "\(.from_symbol) \(.to_symbol)": .executions }] | add) as $got |
		(.losses | debug | .throttles > 0) as $paused |
		[$exact | scan("(.*) (.*)") | { edge: .[0], count: .[1] | tonumber }] |
		(map(.count) | add) as $flow |
		(if $paused then $flow / (map($got[.edge]) | add) else 1 end) as $scale |
		map(select(.count >= $flow / 100) |
			{ (.edge): (100 * $scale * $got[.edge] / .count - 100 | fabs) }) | add'
}

# bats test_tags=icx,spr,adl,gnr
@test "edges are within 3% of exact, in two runs whose blocks have the same counts" {
	for way in straight crossed; do
		"$CHECKOUT/build/workloads/known-edges" $way 600000 blocks >$way.blocks
		edge_errors $way | tee /dev/stderr | holds 'length == 17 and all(. < 3)'
	done
	[ -s straight.blocks ]
	diff straight.blocks crossed.blocks
}

@test "mem names the fields of a line that bounces" {
	lowskid mem --shared --format json queues.data | holds 'any(.shared_lines[];
		.sharing == "false" and ([.users[] | [.type, .field]] | unique) == [["queue", "head"], ["queue", "tail"]])'
	lowskid mem --type queue --format json queues.data |
		holds '.types[0].shared_fields == [{ written: "head", used: "tail", seen: true }]'
}

@test "mem tells true sharing from false, and from none" {
	lowskid mem --format json sharing.data | holds '.shared_lines |
		map({ (.users[0].variable | split("+")[0]): .sharing }) | add | del(.barrier) ==
			{ common: "true", neighbours: "false" }'
}

@test "kernel stacks join the user's, at an interrupt a sample" {
	step_gave kernel 0
	grep -F 'an interrupt each' kernel.err
	lowskid flame --no-inline --format folded kernel.data |
		grep -E '^[^ ]*__libc_start_main[^ ]*read[^ ]*;entry_SYSCALL_64[^ ]*;vfs_read'
}

@test "with a starved reader, stored plus lost is what the model produced" {
	step_gave starved 0
	grep -F 'samples were lost to a full ring' starved.err
	produced=$(jq '.pebs_written' starved.json)
	lowskid report --format json starved.data |
		holds ".samples > 0 and .lost > 1000 and .samples + .lost == $produced"
	# The stream tells of them too, which is all that a file cut short has.
	lowskid dump --only lost --format json starved.data |
		jq -s 'map(select(.cause == "samples").count) | add' |
		holds ". + $(lowskid report --format json starved.data | jq .samples) == $produced"
}

# Lines of "count name" for the symbols that the binaries do name, largest first.
named_top() {
	grep -v -e '0x' -e '\[' -e '@plt' | sort -k1,1nr -k2 | head -n 5
}

@test "Debian's sqlite3 has the same top functions as under perf" {
	lowskid report --format json --sort symbol sql.data |
		jq -r '.rows[] | "\(.samples) \(.symbol)"' | named_top >ours
	perf script -f -i sql.perf -F ip,sym | awk '{ count[$2]++ }
		END { for (name in count) print count[name], name }' | named_top >theirs
	paste ours theirs
	[ "$(wc -l <ours)" -eq 5 ]
	[ "$(head -n 1 ours | cut -d' ' -f2)" = sqlite3VdbeExec ]
	diff <(head -n 3 ours | cut -d' ' -f2 | sort) <(head -n 3 theirs | cut -d' ' -f2 | sort)
	near "$(awk 'NR == 1 { print $1 }' ours)" "$(awk 'NR == 1 { print $1 }' theirs)" 200
}
