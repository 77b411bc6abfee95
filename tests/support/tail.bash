# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

# table_write EXTRA: each 100th message is a cancel with 40 us more in book, and all have EXTRA ns.
table_write() {
	awk -v extra="$1" 'BEGIN {
		print "id,type,recv,decode,book,send"
		for (i = 0; i < 4000; i++) {
			t = 5000000 + i * 100000
			book = t + 200 + 900 + i * 37 % 101 + extra + (i % 100 == 50) * 40000
			printf "%d,%s,%d,%d,%d,%d\n", i + 1, i % 100 == 50 ? "cancel" : "add", t, t + 200,
				book, book + 300
		}
	}'
}
