#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Under sudo, workloads and files are the calling user's. sudo itself only sets these variables.

bats_require_minimum_version 1.5.0
load ../checkout

setup() {
	((EUID == 0)) || skip 'it needs root, to be two users'
	# The user cannot reach bats's own directories.
	HERE=$(mktemp -d /tmp/lowskid-test.XXXXXX)
	chown 65534:65534 "$HERE"
	cd "$HERE" || return
}

teardown() {
	[ -z "${HERE-}" ] || rm -rf "$HERE"
}

sudo_lowskid() {
	SUDO_UID=65534 SUDO_GID=65534 SUDO_USER=nobody XDG_CACHE_HOME=$HERE/cache lowskid "$@"
}

@test "all that is created belongs to the user" {
	sudo_lowskid record --stamps-only -- true
	sudo_lowskid export --to perfetto -o trace.json
	cp "$CHECKOUT/tests/formats/1/bundle/lowskid.data" stored.data
	chown 65534:65534 stored.data
	sudo_lowskid bundle -o bundle --symfs "$CHECKOUT/tests/formats/1/bundle/lowskid.data.symfs" stored.data
	(($(find bundle -type f | wc -l) >= 2))
	[ "$(find . -printf '%U:%G\n' | sort -u)" = 65534:65534 ]
}

@test "a name or a link of the user's reaches nothing that only root may write" {
	local name
	mkdir -m 755 roots
	mkdir -m 770 groups
	echo precious >roots/file
	ln -s roots/file link
	for name in link roots/file roots/new groups/new; do
		run -1 sudo_lowskid record --stamps-only -o "$name" -- true
		[[ $output == *'Permission denied; under sudo'*'user nobody'* ]]
	done
	[ "$(find roots groups -type f)" = roots/file ]
	[ "$(<roots/file)" = precious ]
}

@test "a file that only root may read still opens" {
	lowskid record --stamps-only -- true
	sudo_lowskid dump --header >/dev/null
}

@test "a workload runs as the user, with their groups and their home, unless --as-root" {
	local command
	for command in 'record --stamps-only' use; do
		# shellcheck disable=SC2016,SC2086
		sudo_lowskid $command -- sh -c 'echo "$(id -u) $(id -ru) $(id -G) $USER $HOME ${SUDO_UID-}" >identity'
		[ "$(<identity)" = "65534 65534 $(id -G nobody) nobody $(getent passwd nobody | cut -d : -f 6) " ]
		# shellcheck disable=SC2086
		sudo_lowskid $command --as-root -- sh -c 'id -u >identity'
		[ "$(<identity)" = 0 ]
	done
}

@test "the stamps of a workload that runs as the user are all collected" {
	install -m 755 "$(command -v stamper)" .
	run -0 sudo_lowskid record --stamps-only -- sh -c './stamper plain 10; env -i ./stamper plain 10'
	[[ $output == *' 100 stamps'* ]]
}
