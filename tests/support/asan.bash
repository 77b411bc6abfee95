# SPDX-License-Identifier: GPL-2.0
# For tests that cap the tool's memory.

skip_under_asan() {
	! ldd "$(command -v lowskid)" | grep -q libasan || skip 'ASan cannot start under a memory cap'
}
