#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The Debian packages in a clean Debian 12, and what they install in the rig.

setup_file() {
	local mirror
	checkout=$(readlink -f "$BATS_TEST_DIRNAME/../..")
	export checkout
	cd "$BATS_FILE_TMPDIR" || return
	DEB_BUILD_OPTIONS="parallel=$(nproc)" "$checkout/packaging/deb" debs
	((EUID == 0)) || return 0

	# shellcheck disable=SC2016 # apt expands these.
	apt-get indextargets --no-release-info --format 'deb $(REPO_URI) $(RELEASE) main' |
		grep -E ' bookworm(-security)? ' | sort -u >sources.list
	mirror=$(apt-config dump | grep -i '^Acquire::.*Proxy' || :)
	mmdebstrap --quiet --variant=apt --aptopt="${mirror:-Acquire::Retries 3}" \
		--include="linux-headers-amd64 $(echo "$PWD"/debs/lowskid{,-dkms}_*.deb)" \
		--hook-dir=/usr/share/mmdebstrap/hooks/file-mirror-automount bookworm root sources.list
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

root_need() {
	[ -d root ] || skip 'a clean Debian root needs root'
}

@test "lintian finds no errors" {
	lintian --fail-on error debs/*.changes
}

@test "zsh reads its completion" {
	zsh -n "$checkout/packaging/_lowskid"
}

@test "DKMS has built the module, and with the installed tool it does the main job" {
	root_need
	mkdir far
	cp root/lib/modules/*/updates/dkms/lowskid.ko root/usr/bin/lowskid far
	"$checkout/tests/rig/run" --stock --dir far -- 'insmod ./lowskid.ko &&
		./lowskid record -c 10007 -- callers 2000 && ./lowskid flame --format folded' >folded
	grep ';caller_heavy;leaf' folded
}

@test "removing them leaves nothing" {
	root_need
	unshare --mount sh -c 'mount -t proc proc root/proc && chroot root dpkg --purge lowskid lowskid-dkms'
	find root -xdev -iname '*lowskid*' | tee left
	[ ! -s left ]
}
