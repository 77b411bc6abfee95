# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

# FILE: all that a capture holds. Its chunks are compressed.
unpacked() {
	perl -0777 -ne 'for ($at = 16; $at < length; $at += 24 + $size) {
		$size = unpack "V", substr $_, $at + 16, 4; print substr $_, $at + 24, $size }' "$1" | zstd -dc
}
