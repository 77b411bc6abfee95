/* SPDX-License-Identifier: GPL-2.0 */
/* Appends chunks to a capture file. One thread at a time may use a writer. */
#ifndef LSK_FORMAT_NATIVE_WRITER_H
#define LSK_FORMAT_NATIVE_WRITER_H

#include <stddef.h>

#include <jansson.h>

#include "base/containers/vec.h"
#include "format/native/layout.h"

/* Turns content into a chunk as a file has it, header and all. All zeroes is ready. */
struct lsk_chunk_encoder {
	LSK_VEC(char) bytes; /* The last chunk. */
	struct ZSTD_CCtx_s *zstd;
};

int lsk_chunk_encode(struct lsk_chunk_encoder *encoder, enum lsk_chunk_kind kind, uint32_t stream,
		     const void *bytes, size_t size);
void lsk_chunk_encoder_free(struct lsk_chunk_encoder *encoder);

struct lsk_writer;

/* Creates the file as lsk_file_create() does. */
struct lsk_writer *lsk_writer_open(const char *path);
/* The same for a descriptor, which it takes. @name is for messages. */
struct lsk_writer *lsk_writer_open_fd(int fd, const char *name);
/* When it returns, the chunk has left this process. After one failure, every call fails. */
int lsk_writer_add(struct lsk_writer *writer, enum lsk_chunk_kind kind, uint32_t stream,
		   const void *bytes, size_t size);
/* A whole chunk, header and all, as another file has it. */
int lsk_writer_add_stored(struct lsk_writer *writer, const void *bytes, size_t size);
int lsk_writer_add_json(struct lsk_writer *writer, enum lsk_chunk_kind kind, const json_t *object);
uint64_t lsk_writer_size(const struct lsk_writer *writer);
/* Frees the writer, and says whether everything reached the file. */
int lsk_writer_close(struct lsk_writer *writer);
/* Frees the writer, removes its file and puts an earlier one back. */
void lsk_writer_discard(struct lsk_writer *writer);

#endif
