#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Sharing the machine: the watchdog, perf, other users, and every way in which a capture can end.

bats_require_minimum_version 1.5.0
load ../support/guest

guest_watchdog_is() {
	[ "$(</proc/sys/kernel/nmi_watchdog)" = "$1" ]
}

guest_guardian_is_gone() {
	! pgrep -x -r R,S,D lsk-guardian >/dev/null
}

guest_has_samples() {
	(($(stat -c %s "$1" 2>/dev/null || echo 0) > 12000))
}

# Leaves the recorder's id in $!, once its file has samples.
guest_record_begin() {
	lowskid record -o "$1" -e cycles:uppp,mem_load_retired.l1_hit:u -c 20011 -g -- \
		callers 100000000 2 >/dev/null 2>&1 &
	await guest_has_samples "$1"
}

guest_kill() {
	rig-ctl msrs >watchdog.before
	guest_record_begin /tmp/killed.data
	guest_watchdog_is 0 && touch watchdog-was-off
	step second lowskid record --driver module -o /tmp/second.data -- true
	step perf-during perf stat -e instructions:u -- true
	step unload-during rmmod lowskid
	step hotplug-during sh -c 'echo 0 >/sys/devices/system/cpu/cpu1/online'
	kill -KILL $!
	await guest_guardian_is_gone
	pkill -x callers
	rig-ctl msrs >watchdog.after
	cp /tmp/killed.data .
	step unload rmmod lowskid

	guest_record_begin /tmp/orphan.data
	pkill -KILL -x lsk-guardian
	kill -KILL $!
	wait $!
	pkill -x callers
	guest_watchdog_is 0 && touch watchdog-stayed-off
	step next-run lowskid record -o /tmp/next.data -e cpu-clock -- true
	rig-ctl msrs >watchdog.recovered

	# Without the watchdog's own counter, nothing at all may differ.
	sysctl -q kernel.nmi_watchdog=0
	# From PMU version 6, a capture first has perf zero the count that the watchdog has left.
	lowskid stat -o /dev/null -e instructions:u -- true
	rig-ctl msrs --all >idle.before
	guest_record_begin /tmp/idle.data
	rig-ctl msrs --all >idle.during
	kill -KILL $!
	wait $!
	pkill -x callers
	await rmmod lowskid
	rig-ctl msrs --all >idle.after
	guest_watchdog_is 0 && touch watchdog-left-alone
	step perf-after perf record -q -N -B --no-bpf-event -o after.perf -e instructions:upp -c 10007 -- \
		known-loop 100000
}

guest_perf_first() {
	perf stat -x, -o perf-first.csv -e instructions:u -- \
		sh -c 'touch /tmp/counting; until [ -e /tmp/enough ]; do sleep 0.1; done' &
	await test -e /tmp/counting
	step refused lowskid record --driver module -o refused.data -- touch ran
	touch /tmp/enough
	wait $!
}

# kmemleak does not see whole pages, but the control group that they were charged to does. Its count
# of slab objects may be off by a page or two.
guest_pages_are_back() {
	awk '{ bytes[$1] = $2 }
		END {
			if (!("kernel" in bytes))
				exit 1
			pages = (bytes["kernel"] - bytes["slab"]) / 4096
			print pages
			exit pages > 4
		}' /sys/fs/cgroup/captures/memory.stat
}

guest_cycles() {
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control || return
	mkdir /sys/fs/cgroup/captures
	step cycles sh -c 'echo $$ >/sys/fs/cgroup/captures/cgroup.procs && exec module-stress cycles 40'
	step pages await guest_pages_are_back
}

# NAME COMMAND...: once the capture has broken off, sees whether the workload lives and the PMU is free.
guest_outlast() {
	step "$@" &
	await grep -qs "waiting for 'callers' to exit" "$1.err"
	step "$1-pmu" lowskid stat -e instructions:u -- true
	step "$1-workload" pkill -x callers
	wait $!
}

guest_main() {
	local nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)

	guest_kill
	guest_perf_first

	install -m 755 "$(command -v lowskid)" "$(command -v module-client)" /tmp
	stat -c '%a %U' /dev/lowskid >device.mode
	step user-record "${nobody[@]}" /tmp/lowskid record --driver module -e cycles -o /tmp/user.data -- true
	step user-client "${nobody[@]}" /tmp/module-client unprivileged
	chmod 666 /dev/lowskid
	step user-client-open "${nobody[@]}" /tmp/module-client unprivileged
	rig-ctl msrs --all >client.before
	step client module-client
	rig-ctl msrs --all >client.after
	[[ $RIG_CPU != icx ]] || guest_cycles

	step failing lowskid record -o /tmp/failing.data -e cycles:u -- sh -c 'exit 7'
	echo earlier >/tmp/failing.data
	step missing lowskid record -o /tmp/failing.data -e cycles:u -- /no/such/program
	grep -lx earlier /tmp/failing.data* >missing.files
	mkdir /tmp/small && mount -t tmpfs -o size=32k small /tmp/small
	guest_outlast full lowskid record -o /tmp/small/full.data -c 2003 -- callers 100000000
	cp /tmp/small/full.data .
	guest_outlast pipe bash -o pipefail -c \
		'lowskid record -o - -c 2003 -- callers 100000000 | head -c 60000 >pipe.data'
}

setup_file() {
	guest_run guest_main --append nmi_watchdog=1 >&2
}

armed_cpus() {
	grep -c -E 'ARMED 0x[1-9a-f]' "$1"
}

@test "after kill -9 the watchdog's counter is armed again on every CPU" {
	[ -e watchdog-was-off ]
	[ "$(armed_cpus watchdog.before)" -eq 2 ]
	diff <(grep -v GLOBAL_CTRL watchdog.before) <(grep -v GLOBAL_CTRL watchdog.after)
}

@test "after kill -9 every MSR is as before" {
	run -1 cmp -s idle.before idle.during
	same idle.before idle.after
	[ -e watchdog-left-alone ]
}

@test "after kill -9 the file opens, perf works, and the module unloads" {
	lowskid report --format json killed.data | holds '.samples > 100 and .rows[0].symbol == "leaf"'
	step_gave unload 0
	step_gave perf-after 0
	near "$(perf script -f -i after.perf -F ip | wc -l)" 49 1
}

@test "if the guardian is killed too, the next run brings the watchdog back" {
	step_gave next-run 0
	[ -e watchdog-stayed-off ]
	grep -F 'it is on again' next-run.err
	[ "$(armed_cpus watchdog.recovered)" -eq 2 ]
}

@test "a capture keeps out a second one, perf, unloading and CPU hotplug" {
	step_gave second 1
	grep -F 'another lowskid capture is running' second.err
	# From PMU version 6, perf's events are not refused but wait.
	grep -i -E 'busy|not supported|not counted' perf-during.err
	step_gave unload-during 1
	step_gave hotplug-during 1
}

@test "with perf running first, the module refuses, says why, and leaves perf alone" {
	step_gave refused 1
	grep -F 'perf events hold the PMU' refused.err
	[ ! -e refused.data ]
	[ ! -e ran ]
	# On a hybrid part, each kind of core has a share of the time.
	[ "$(awk -F , '/^[1-9].*instructions/ { sum += $5 } END { print int(sum) }' perf-first.csv)" -ge 98 ]
}

@test "an unprivileged user gets neither control nor data" {
	[ "$(<device.mode)" = '600 root' ]
	step_gave user-record 1
	grep -F 'needs root' user-record.err
	step_gave user-client 0
	step_gave user-client-open 0
}

@test "the module refuses bad requests and mappings, and survives a scribbled tail" {
	step_gave client 0
	[ "$(grep -c '^ok ' client.out)" -ge 8 ]
	same client.before client.after
}

# bats test_tags=icx
@test "captures of every kind give back all their pages" {
	[ "${RIG_KERNEL-}" != debug ] || skip 'this kernel does not charge memory to control groups'
	step_gave cycles 0
	step_gave pages 0
}

@test "a workload's failure is passed on, and one that cannot run is named" {
	step_gave failing 7
	step_gave missing 1
	grep -F "cannot run '/no/such/program': No such file" missing.err
	[ "$(<missing.files)" = /tmp/failing.data ]
}

@test "a full disk ends the capture with a file that opens, frees the PMU and spares the workload" {
	step_gave full-pmu 0
	step_gave full-workload 0
	step_gave full 1
	grep -F 'No space left on device' full.err
	lowskid report --format json full.data | holds '.damage != null'
}

@test "so does a closed pipe" {
	step_gave pipe-pmu 0
	step_gave pipe-workload 0
	step_gave pipe 1
	grep -F 'Broken pipe' pipe.err
	lowskid report --format json pipe.data | holds '.damage != null'
}
