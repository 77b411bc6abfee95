/* SPDX-License-Identifier: GPL-2.0 */
/* The index of a capture file's chunks, and their checked content. */
#ifndef LSK_FORMAT_NATIVE_CHUNKS_H
#define LSK_FORMAT_NATIVE_CHUNKS_H

#include <zstd.h>

#include "base/containers/vec.h"
#include "format/input.h"
#include "format/native/layout.h"

struct lsk_chunk {
	enum lsk_chunk_kind kind;
	uint32_t stream;
	uint32_t size;
	uint32_t stored_size;
	uint64_t offset; /* Of its header. */
};

struct lsk_chunks {
	struct lsk_input *input;
	LSK_VEC(struct lsk_chunk) index;
	LSK_VEC(char) stored;
	ZSTD_DCtx *zstd;
};

/* Indexes the file up to its last whole chunk. */
int lsk_chunks_open(struct lsk_chunks *chunks, struct lsk_input *input);
void lsk_chunks_close(struct lsk_chunks *chunks);
int lsk_chunks_read(struct lsk_chunks *chunks, const struct lsk_chunk *chunk, void *buffer);

#endif
