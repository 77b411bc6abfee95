#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# scripts/need on other distributions, whose package tools are scripts here.

bats_require_minimum_version 1.5.0

setup() {
	checkout=$BATS_TEST_DIRNAME/../..
	cd "$BATS_TEST_TMPDIR" || return
	export OS_RELEASE=$PWD/os-release PATH=$PWD:$PATH
}

# NAME 'SHELL LINE'
mock() {
	printf '#!/bin/bash\n%s\n' "$2" >"$1"
	chmod +x "$1"
}

@test "RHEL is told its own names for what it lacks, and the manual has each" {
	printf 'ID="rocky"\nID_LIKE="rhel centos fedora"\n' >os-release
	mock rpm '[[ $* == *glib2-devel ]]'
	run -0 "$checkout/scripts/need" build linux-headers-5.14.0
	[[ ${lines[1]} == '  sudo dnf install gcc glibc-devel '*' kernel-devel-5.14.0 '* ]]
	[[ ${lines[1]} != *glib2-devel* && ${lines[1]} != *libipt* && "$output " != *'-dev '* ]]
	[[ ${lines[2]} == *optional*libipt-devel* ]]

	run -0 "$checkout/scripts/need" build
	for package in ${lines[1]#*install} ${lines[2]#*:} $(<"$checkout/scripts/packages/build.txt"); do
		grep -qwF -- "$package" "$checkout/docs/install.md"
	done
}

@test "an optional package that Ubuntu lacks does not stop the others, or ask for root again" {
	printf 'ID=ubuntu\nID_LIKE=debian\n' >os-release
	mock dpkg-query 'exit 1'
	mock sudo 'exec "$@"'
	mock apt-cache '[[ $* == *libzy* ]] || echo "  Candidate: 1.0"'
	mock apt-get 'echo "$*" >>asked'
	"$checkout/scripts/need" build
	grep 'install .* libdw-dev .* libipt-dev ' asked
	run -1 grep libzy asked

	rm asked
	"$checkout/scripts/need" libzydis-dev
	[ ! -e asked ]
}
