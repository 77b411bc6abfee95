#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# A panic in the middle of a capture. The crash kernel's first program prints the PMU's settings.

bats_require_minimum_version 1.5.0
load ../../support/guest

guest_main() {
	local arguments='console=ttyS0 panic=-1 irqpoll reset_devices tsc=reliable cryptomgr.notests'

	mkdir /tmp/initrd && cp "$(command -v rig-ctl)" /tmp/initrd/init
	(cd /tmp/initrd && echo init | cpio --quiet -o -H newc >/tmp/initrd.cpio)
	crash-kernel "$(</run/rig/linux)/boot/vmlinuz-$(uname -r)" /tmp/initrd.cpio "$arguments -- msrs" ||
		return
	# Each CPU has a task that is followed, so both are sampled and traced as they stop.
	lowskid record -o /tmp/crash.data -a -e cycles:pp -c 100003 --pt -- sh -c '
		taskset -c 1 callers 100000000 &
		sleep 1
		rig-ctl msrs >during
		sync
		taskset -c 0 sh -c "echo c >/proc/sysrq-trigger"'
}

setup_file() {
	guest_run guest_main --append crashkernel=256M --console "$BATS_FILE_TMPDIR/console" \
		2>"$BATS_FILE_TMPDIR/rig.err" || true
}

@test "the crash kernel finds PEBS and the trace off on every CPU, and nothing has faulted" {
	run -1 grep '^model: ' rig.err
	[ "$(grep -cE 'cpu[01] (PEBS_ENABLE 0x[1-9]|CFG_C0 0x[89a-f].{15}$)' during)" -eq 2 ]
	[ "$(grep -cE 'cpu[01] RTIT_CTL 0x[0-9a-f]*[13579bdf]$' during)" -ge 1 ]

	tr -d '\r' <console | grep -a '^cpu[01] ' >after
	[ "$(grep -cE 'cpu[01] (PEBS_ENABLE|CFG_C0) 0x0$' after)" -eq 2 ]
	[ "$(grep -cE 'cpu[01] RTIT_CTL 0x[0-9a-f]*[02468ace]$' after)" -eq 2 ]
}
