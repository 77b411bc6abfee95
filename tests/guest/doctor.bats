#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# doctor's diagnoses: one boot with a PMU and a tuned core, and one with no PMU.

load ../support/guest

guest_doctor() {
	step "$1" lowskid doctor --format json "${@:2}"
}

guest_main() {
	sysctl -q kernel.perf_event_paranoid=3
	step unprivileged setpriv --reuid 65534 --regid 65534 --clear-groups \
		lowskid doctor --format json
	sysctl -q kernel.perf_event_paranoid=2
	step user setpriv --reuid 65534 --regid 65534 --clear-groups lowskid doctor --format json
	guest_doctor healthy
	guest_doctor cores -C 0-1

	perf stat -a -e cycles -o /dev/null -- sh -c 'touch counting; exec sleep infinity' &
	await test -e counting
	guest_doctor beside-watchdog
	echo 0 >/proc/sys/kernel/nmi_watchdog
	guest_doctor held
	step refused lowskid stat --driver module -- true
	echo $! >perf.pid
	kill $!
}

# As DKMS leaves it, for a tool with no module beside it.
guest_module_install() {
	local release modules
	release=$(uname -r)
	modules=/lib/modules/$release
	mkdir -p "$modules/updates/dkms"
	xz -0 --check=crc32 <"$CHECKOUT/build/kmod/$release/lowskid.ko" >"$modules/updates/dkms/lowskid.ko.xz"
	depmod 2>/dev/null
	mount -t tmpfs tmpfs /etc/modprobe.d
	mount -t tmpfs hidden "$CHECKOUT/build/kmod"
}

guest_installed() {
	local record=(lowskid record --driver module -e cpu-clock -o /tmp/installed.data -- true)

	rmmod lowskid
	guest_module_install
	step installed-user setpriv --reuid 65534 --regid 65534 --clear-groups "${record[@]}"
	step installed-powerless setpriv --bounding-set=-sys_module "${record[@]}"
	echo 'blacklist lowskid' >/etc/modprobe.d/lowskid.conf
	step installed-forbidden "${record[@]}"
	rm /etc/modprobe.d/lowskid.conf
	step installed "${record[@]}"
}

guest_without_pmu() {
	guest_doctor bare
	step uncountable lowskid topdown -- true
	guest_installed
}

setup_file() {
	guest_run guest_main --append 'nmi_watchdog=1 nohz_full=1 isolcpus=1 irqaffinity=0'
	guest_run guest_without_pmu --cpu none
}

# finds STEP CHECK STATUS WORDS
finds() {
	step_gave "$1" 0
	holds "any(.checks[]; .name == \"$2\" and .status == \"$3\" and (.detail | contains(\"$4\")))" "$1.out"
}

@test "a healthy machine has no failure, though the watchdog holds a counter" {
	step_gave healthy 0
	holds 'all(.checks[]; .status != "fail")' healthy.out
	finds healthy cpu warn emulated
	finds healthy pmu ok 'Ice Lake server'
	finds healthy precise ok 'format 4'
	finds healthy watchdog ok 'on;'
	finds healthy owner ok 'no process'
}

@test "perf is named when it holds the PMU" {
	finds beside-watchdog owner warn "perf ($(<perf.pid))"
	finds held owner fail "perf ($(<perf.pid))"
	step_gave refused 1
	grep perf refused.err
}

@test "without root it says what it can, and calls the rest unknown" {
	step_gave unprivileged 0
	finds unprivileged privilege fail 'not root'
	finds unprivileged perf_event fail 'cannot be used'
	finds unprivileged module ok ''
	finds unprivileged pmu unknown 'CPUID shows one'
	finds unprivileged owner unknown 'only root'
}

@test "where users have perf_event, it describes the PMU" {
	finds user privilege warn 'not root'
	finds user perf_event warn 'user mode'
	finds user pmu ok 'Ice Lake server'
	finds user lbr ok 'call stacks 32 deep'
}

@test "a nohz_full core passes the checks that its neighbour fails" {
	step_gave cores 0
	holds '[.checks[] | select(.name | test("tick|isolation|rcu")) | "\(.cpu) \(.status)"] | unique ==
		["0 warn", "1 ok"]' cores.out
	holds '.checks[] | select(.cpu == 0 and .name == "interrupts").status == "warn"' cores.out
}

@test "without a PMU, doctor and topdown both point to the timer" {
	finds bare pmu fail timer
	finds bare module ok loaded
	step_gave uncountable 1
	grep timer uncountable.err
}

@test "an installed module is loaded by root, unless modprobe.d or the kernel forbids it" {
	step_gave installed 0
	step_gave installed-user 1
	grep -E 'cannot load /lib/modules/[^ ]+/updates/dkms/lowskid.ko.xz: that needs root' installed-user.err
	step_gave installed-powerless 1
	grep 'forbids modules' installed-powerless.err
	step_gave installed-forbidden 1
	grep /etc/modprobe.d installed-forbidden.err
}
