# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

# same FILE FILE: as cmp, but two commands that both printed nothing do not agree.
same() {
	local copies
	copies=$(mktemp -d -p "$BATS_RUN_TMPDIR")
	cat "$1" >"$copies/first" && cat "$2" >"$copies/second" || return
	[ -s "$copies/first" ] || {
		echo "$1 is empty"
		return 1
	}
	cmp "$copies"/{first,second} || {
		diff "$copies"/{first,second} | head -n 40
		return 1
	}
}
