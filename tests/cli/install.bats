#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0

setup() {
	cd "$BATS_TEST_DIRNAME/../.." || return
	root=$BATS_TEST_TMPDIR/root
	env -u MAKEFLAGS make -s install DESTDIR="$root" PREFIX=/opt/x
}

@test "the installed tool runs, and DKMS is told its version" {
	[ "$("$root/opt/x/bin/lowskid" --version)" = "lowskid $(<VERSION)" ]
	grep -x "PACKAGE_VERSION=\"$(<VERSION)\"" "$root/usr/src/lowskid-$(<VERSION)/dkms.conf"
}

@test "each installed header compiles by itself, as C and as C++" {
	for header in "$root"/opt/x/include/lowskid/*.h; do
		for language in c c++; do
			echo "#include <lowskid/${header##*/}>" |
				gcc -x $language -Wall -Wextra -Werror -I"$root/opt/x/include" -fsyntax-only -
		done
	done
}

@test "uninstalling leaves no file" {
	env -u MAKEFLAGS make -s uninstall DESTDIR="$root" PREFIX=/opt/x
	[ -z "$(find "$root" -type f)" ]
}
