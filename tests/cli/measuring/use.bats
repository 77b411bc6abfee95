#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# use, on a made-up /proc that a command changes while it is watched.

bats_require_minimum_version 1.5.0
load ../../support/json

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir -p root/proc/{self,net,pressure} root/sys/{block/sda,fs/cgroup/memory/a/b}
}

@test "a source that is missing is unknown, and never zero" {
	lowskid use --root root -d 100ms --format json | holds '(.resources | length) == 7 and
		all(.resources[]; [.utilization, .peak, .saturation, .errors] == [null, null, null, null])'
	run -0 lowskid use --root root -d 100ms
	[[ $output == *unknown*unknown* && $output != *0.00%* && $output == *'known of the CPU,'*'the disks'* ]]
}

@test "the figures are the growth of the kernel's totals" {
	echo 'cpu  100 0 100 800 0 0 0 0 0 0' >root/proc/stat
	printf 'MemTotal: 1000 kB\nMemAvailable: 750 kB\n' >root/proc/meminfo
	echo 'oom_kill 3' >root/proc/vmstat
	echo '  eth0: 1 1 5 0 0 0 0 0 1 1 0 0 0 0 0 0' >root/proc/net/dev
	printf '8 0 sda 1 1 1 1 1 1 1 1 0 0 0\n8 1 sda1 1 1 1 1 1 1 1 1 0 0 0\n' >root/proc/diskstats
	lowskid use --root root --format json -- sh -c "
		echo 'cpu  120 0 110 860 10 0 0 0 0 0' >root/proc/stat; echo 'oom_kill 5' >root/proc/vmstat
		echo '  eth0: 9 1 6 0 0 0 0 0 1 1 2 0 0 0 0 0' >root/proc/net/dev" |
		holds '(.resources[:4] | map([.name, (.utilization | if . then round else . end), .errors])) ==
			[["all", 30, null], ["all", 25, 2], ["sda", 0, null], ["eth0", null, 3]] and
			(.verdict | test("errors on memory, interface eth0"))'
}

@test "it finds the limit of a version 1 cgroup above the process's own" {
	local group=root/sys/fs/cgroup/memory/a
	printf '4:memory:/a/b\n0::/\n' >root/proc/self/cgroup
	echo 9223372036854771712 >$group/b/memory.limit_in_bytes
	echo 1000 >$group/memory.limit_in_bytes
	echo 990 >$group/memory.usage_in_bytes
	printf 'inactive_file 900\ntotal_inactive_file 10\n' >$group/memory.stat
	lowskid use --root root -d 700ms --format json |
		holds '.saturated == { resource: "cgroup-memory", name: "a" }'
}

@test "it reads this machine, and passes on the command's status" {
	run -7 --separate-stderr lowskid use --format json -- sh -c 'echo noise; sleep 0.2; exit 7'
	holds '.resources[0] | .resource == "cpu" and .utilization >= 0' <<<"$output"
	run -2 lowskid use -d soon
}
