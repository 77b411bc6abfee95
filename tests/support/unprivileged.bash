# SPDX-License-Identifier: GPL-2.0
# Tests that capture on this machine do so as an ordinary user, who can load no module and can
# measure only their own processes.
# shellcheck shell=bash

NOBODY=65534

# In setup_file: unprivileged_prepare PROGRAM... copies those and the tool to where the user can
# reach them, as the checkout and bats's own directories may be root's alone.
unprivileged_prepare() {
	local build=${BASH_SOURCE[0]%/*}/../../build program

	SHARED=$(mktemp -d /tmp/lowskid-test.XXXXXX)
	export SHARED
	chmod 755 "$SHARED"
	for program in lowskid "$@"; do
		install -D -t "$SHARED/bin" "$(PATH=$PATH:$build/workloads:$build/examples type -P "$program")"
	done
}

# In teardown_file.
unprivileged_remove() {
	rm -rf "$SHARED"
}

# In setup: moves to a new directory of the user's.
unprivileged_enter() {
	perf_event_require
	HOME=$(mktemp -d "$SHARED/home.XXXXXX")
	PATH=$SHARED/bin:$PATH
	unset XDG_CACHE_HOME
	((EUID)) || chown $NOBODY:$NOBODY "$HOME"
	cd "$HOME" || return
}

perf_event_require() {
	as_user perf stat -e cpu-clock:u true 2>/dev/null || skip 'perf_event is closed to users here'
}

paranoid_require() {
	(($(</proc/sys/kernel/perf_event_paranoid) == 2)) || skip 'kernel.perf_event_paranoid is not 2'
}

as_user() {
	if ((EUID)); then
		"$@"
	else
		setpriv --reuid $NOBODY --regid $NOBODY --clear-groups "$@"
	fi
}

# For "run" and for pipes, lowskid is the user's too.
lowskid() {
	as_user "$SHARED/bin/lowskid" "$@"
}
