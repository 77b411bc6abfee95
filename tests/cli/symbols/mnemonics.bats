#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# Instructions are spelled as objdump spells them.

# Each line's first word after its prefixes.
mnemonics() {
	awk '{
		for (i = 1; i < NF && $i ~ /^(lock|rep[nze]*|data16|[cdf]s|notrack|bnd|addr32|rex.*)$/; i++);
		print $i
	}'
}

@test "every mnemonic of libc and libm is objdump's, in both syntaxes" {
	local library syntax

	cd "$BATS_TEST_TMPDIR"
	for library in /lib/x86_64-linux-gnu/lib{c,m}.so.6; do
		for syntax in att intel; do
			# objdump joins fwait to the instruction after it.
			objdump -d --no-show-raw-insn -M $syntax "$library" | grep -P '^ *[0-9a-f]+:\t(?!fst[cs]w)' >listing
			[ "$(wc -l <listing)" -gt 50000 ]
			cut -f 2 listing | mnemonics >theirs
			cut -d : -f 1 listing | disassemble $syntax "$library" | mnemonics | diff theirs -
		done
	done
}
