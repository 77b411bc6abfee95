# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

# TITLE PROGRAM...: goes to a scratch directory that has the programs, and sets $user to the words
# that run a command there without privilege. Ends the benchmark if perf_event is closed to that user.
user_directory_enter() {
	work=$(mktemp -d /tmp/lowskid-bench.XXXXXX)
	trap 'rm -rf "$work"' EXIT
	cp "${@:2}" "$work"
	cd "$work" || return
	user=(env "HOME=$work" "XDG_CACHE_HOME=$work")
	if ((EUID == 0)); then
		chown 65534 .
		user+=(setpriv --reuid 65534 --regid 65534 --clear-groups)
	fi
	if ! "${user[@]}" perf stat -e cpu-clock:u true 2>/dev/null; then
		echo "$1: skipped, because perf_event is closed to users here"
		exit
	fi
}
