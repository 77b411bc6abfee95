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

@test "pkg-config finds the stamp header" {
	[ "$(PKG_CONFIG_PATH=$root/opt/x/share/pkgconfig pkg-config --cflags lowskid | xargs)" = -I/opt/x/include ]
}

@test "each command has examples in its help, and a man page with all of its options" {
	local commands command options option page
	commands=$(lowskid --help | grep -oP '^  \K[a-z]+' | grep -vx help)
	for command in $commands; do
		echo "$command"
		lowskid "$command" --help | grep -E "^  (sudo |.*\| |.*&& )?lowskid $command"
		page=$(sed 's/\\-/-/g' "$root/opt/x/share/man/man1/lowskid-$command.1")
		options=$(lowskid "$command" --help | grep -oE -- '--[a-z][a-z-]+')
		for option in $options; do
			grep -qF -- "$option" <<<"$page"
		done
	done
}

@test "bash completes commands, options, their values and events" {
	# shellcheck disable=SC1091
	source "$root/opt/x/share/bash-completion/completions/lowskid"
	completions() {
		COMP_WORDS=(lowskid "$@") COMP_CWORD=$#
		_lowskid lowskid
		echo "${COMPREPLY[*]}"
	}
	[ "$(completions re)" = 'record report' ]
	[ "$(completions record --call)" = --call-graph ]
	[ "$(completions flame --format '')" = 'folded svg' ]
	[ "$(completions flame --weight p)" = period ]
	[ "$(completions help se)" = selftest ]
	[ "$(completions stat -e branch-m)" = branch-misses ]
	[ -z "$(completions record -- ./server --call)" ]
}
