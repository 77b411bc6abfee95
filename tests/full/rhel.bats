#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The build with RHEL 9's versions of gcc, glibc and the kernel's headers, which conda-forge has.
# The other libraries are this machine's. The tests follow each other in one build.

bats_require_minimum_version 1.5.0

setup_file() {
	command -v micromamba >/dev/null || return 0
	cd "$BATS_FILE_TMPDIR" || return
	micromamba create -q -y -p "$PWD/toolchain" --override-channels -c conda-forge \
		gcc_impl_linux-64=11 sysroot_linux-64=2.34 kernel-headers_linux-64=5.14
	mkdir include lib
}

setup() {
	command -v micromamba >/dev/null || skip 'the toolchain needs micromamba'
	cd "$BATS_FILE_TMPDIR" || return
}

# The toolchain sees no header or library of this machine but those that are lent to it.
lend_headers() {
	local name
	for name; do
		ln -s "$(find /usr/include/{,x86_64-linux-gnu/}"$name" -maxdepth 0 2>/dev/null)" include
	done
}

lend_libraries() {
	local name
	for name; do
		find /usr/lib/{,x86_64-linux-gnu/} -maxdepth 1 -name "lib$name.so" -exec ln -s {} lib \;
	done
}

# Those libraries need a newer glibc, so only the tool's own calls are held to 2.34.
build() {
	env -u MAKEFLAGS make -s -j"$(nproc)" -C "$BATS_TEST_DIRNAME/../.." BUILD="$PWD/build" WERROR=1 \
		CC="$PWD/toolchain/bin/x86_64-conda-linux-gnu-gcc" CPPFLAGS="-isystem $PWD/include" \
		LDFLAGS="-L$PWD/lib -Wl,--allow-shlib-undefined"
}

@test "it builds where the optional libraries are missing, and demangle.h is in no folder" {
	lend_headers {curses,ncurses_dll,unctrl,dwarf,gelf,libelf,jansson,jansson_config,lzma,zconf,zlib,zstd}.h \
		elfutils lzma libmnl perfmon urcu libiberty/{ansidecl,demangle,libiberty}.h
	lend_libraries dw elf glib-2.0 jansson lzma mnl ncursesw tinfo urcu-common z zstd
	# Debian's libncursesw.so is a linker script that names the second of these.
	ln -s /usr/lib/x86_64-linux-gnu/{libiberty.a,libncursesw.so.6} lib
	run -0 build
	[ "$(grep -c '^Building without' <<<"$output")" -eq 3 ]
}

@test "once they are installed, the next make uses them" {
	lend_headers csv.h intel-pt.h Zycore Zydis
	lend_libraries csv ipt Zydis
	run -0 build
	[[ $output != *'Building without'* ]]
	readelf -d build/lowskid | grep libZydis
}
