#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Each way to install, into a clean Debian 12, and what it installs in the rig. The tests follow
# each other in one root.

load ../support/debian

setup_file() {
	checkout=$(readlink -f "$BATS_TEST_DIRNAME/../..")
	export checkout
	unset MAKEFLAGS
	cd "$BATS_FILE_TMPDIR" || return
	DEB_BUILD_OPTIONS="parallel=$(nproc)" "$checkout/packaging/deb" debs
	((EUID == 0)) || return 0
	debian_make root "make linux-headers-amd64 $(echo "$PWD"/debs/lowskid{,-dkms}_*.deb)"
	git clone -q "file://$checkout" root/clone
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
	release=$("$checkout/tests/rig/fetch" release 6.1)
}

root_need() {
	[ -d root ] || skip 'a clean Debian root needs root'
	[ -d "root/lib/modules/$release" ] || skip "the rig's cached Linux $release is no longer Debian's"
}

# TOOL
main_job_works() {
	cp "root/lib/modules/$release/updates/dkms/lowskid.ko" "root$1" "$BATS_TEST_TMPDIR"
	"$checkout/tests/rig/run" --stock --dir "$BATS_TEST_TMPDIR" -- 'insmod ./lowskid.ko &&
		./lowskid record -c 10007 -- callers 2000 && ./lowskid flame --format folded' >folded
	grep ';caller_heavy;leaf' folded
}

nothing_is_left() {
	find root -xdev -path root/clone -prune -o -iname '*lowskid*' -print | tee left
	[ ! -s left ]
}

@test "lintian finds no errors" {
	lintian --fail-on error debs/*.changes
}

@test "zsh reads its completion" {
	zsh -n "$checkout/packaging/_lowskid"
}

@test "the packages: DKMS has built the module, and with the installed tool it does the main job" {
	root_need
	main_job_works /usr/bin/lowskid
}

@test "the packages: removing them leaves nothing" {
	root_need
	debian_run root 'dpkg --purge lowskid lowskid-dkms'
	nothing_is_left
}

@test "make install with PREFIX and DESTDIR, from a clone, does the main job and leaves nothing" {
	local places=(PREFIX=/opt/x "DESTDIR=$PWD/root") module
	root_need
	module=lowskid/$(<root/clone/VERSION)
	make -s -j"$(nproc)" -C root/clone install "${places[@]}"
	debian_run root "dkms install $module -k $release"
	main_job_works /opt/x/bin/lowskid
	debian_run root "dkms remove $module --all"
	make -s -C root/clone uninstall "${places[@]}"
	nothing_is_left
}

@test "plain make install fetches what it lacks, can be repeated, and leaves nothing" {
	root_need
	# The root must take the rig's kernel for the running one.
	cat >root/usr/bin/uname-of-rig <<-EOF
		#!/bin/sh
		[ "\$1" != -r ] || exec echo $release
		exec /usr/bin/uname-of-host "\$@"
	EOF
	debian_run root 'cd /usr/bin && mv uname uname-of-host && install uname-of-rig uname'
	debian_run root 'cd /clone && make -s install && make -s install'
	main_job_works /usr/local/bin/lowskid
	debian_run root 'cd /clone && make -s uninstall'
	nothing_is_left
}
