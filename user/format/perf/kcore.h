/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's code that perf record --kcore copied, in the form of a capture's LSK_CHUNK_CODE. */
#ifndef LSK_FORMAT_PERF_KCORE_H
#define LSK_FORMAT_PERF_KCORE_H

#include "format/native/chunks.h"

struct lsk_perf_kcore {
	struct lsk_input file;
	LSK_VEC(uint64_t) addresses; /* By a chunk's stream. */
};

/* Adds a chunk for each piece of code in perf's @directory, if it has any. */
void lsk_perf_kcore_open(struct lsk_perf_kcore *kcore, const char *directory,
			 struct lsk_chunks *chunks);
int lsk_perf_kcore_read(struct lsk_perf_kcore *kcore, const struct lsk_chunk *chunk, void *buffer);
/* It may be all zeroes. */
void lsk_perf_kcore_close(struct lsk_perf_kcore *kcore);

#endif
