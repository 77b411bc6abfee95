// SPDX-License-Identifier: GPL-2.0
#include "format/native/chunks.h"

#include <inttypes.h>
#include <string.h>

#include <zlib.h>

static int header_check(const struct lsk_input *input, struct lsk_file_header *header)
{
	if (!input->size)
		return lsk_fail(LSK_ERR_DATA, "%s is empty", input->name);
	if (!lsk_input_read(input, 0, header, sizeof(*header)) ||
	    memcmp(header->magic, LSK_FILE_MAGIC, sizeof(header->magic)) != 0 ||
	    header->size < sizeof(*header))
		return lsk_fail(LSK_ERR_DATA, "%s is not a capture; 'lowskid record' makes one",
				input->name);
	if (header->version != LSK_FILE_VERSION)
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"%s has format version %u, and this lowskid reads version %d; use the release that wrote it",
			input->name, header->version, LSK_FILE_VERSION);
	return 0;
}

static bool chunk_header_is_valid(const struct lsk_chunk_header *header)
{
	uint32_t crc = crc32(0, (const Bytef *)header, offsetof(struct lsk_chunk_header, crc));

	return header->sync == LSK_CHUNK_SYNC && header->crc == crc &&
	       header->size <= LSK_CHUNK_MAX_SIZE &&
	       header->stored_size <= ZSTD_compressBound(LSK_CHUNK_MAX_SIZE);
}

/* Returns NULL, or what is wrong at @offset. */
static const char *chunk_index(struct lsk_chunks *chunks, uint64_t *offset)
{
	struct lsk_chunk_header header;
	uint64_t end;

	if (!lsk_input_read(chunks->input, *offset, &header, sizeof(header)))
		return "is cut short";
	if (!chunk_header_is_valid(&header))
		return "is damaged";
	end = *offset + sizeof(header) + header.stored_size;
	if (end > chunks->input->size)
		return "is cut short";

	lsk_vec_push(&chunks->index, (struct lsk_chunk){ .kind = header.kind,
							 .stream = header.stream,
							 .size = header.size,
							 .stored_size = header.stored_size,
							 .offset = *offset });
	*offset = end;
	return NULL;
}

int lsk_chunks_open(struct lsk_chunks *chunks, struct lsk_input *input)
{
	struct lsk_file_header header;
	const char *fault = NULL;
	uint64_t offset;
	int err;

	*chunks = (struct lsk_chunks){ .input = input, .zstd = ZSTD_createDCtx() };
	if (!chunks->zstd)
		return lsk_fail(LSK_ERR_SYSTEM, "out of memory");
	err = header_check(input, &header);
	if (err)
		return err;

	for (offset = header.size; !fault && offset < input->size;)
		fault = chunk_index(chunks, &offset);
	if (fault && chunks->index.count)
		lsk_input_damage(input,
				 "%s; only its first %" PRIu64 " of %" PRIu64 " bytes are read",
				 fault, offset, input->size);
	return 0;
}

void lsk_chunks_close(struct lsk_chunks *chunks)
{
	ZSTD_freeDCtx(chunks->zstd);
	lsk_vec_free(&chunks->index);
	lsk_vec_free(&chunks->stored);
}

int lsk_chunks_read(struct lsk_chunks *chunks, const struct lsk_chunk *chunk, void *buffer)
{
	lsk_vec_reserve(&chunks->stored, chunk->stored_size);
	if (lsk_input_read(chunks->input, chunk->offset + sizeof(struct lsk_chunk_header),
			   chunks->stored.items, chunk->stored_size) &&
	    ZSTD_decompressDCtx(chunks->zstd, buffer, chunk->size, chunks->stored.items,
				chunk->stored_size) == chunk->size)
		return 0;

	lsk_input_damage(chunks->input, "is damaged; the chunk at byte %" PRIu64 " is left out",
			 chunk->offset);
	return lsk_fail(LSK_ERR_DATA, "%s has a damaged chunk at byte %" PRIu64,
			chunks->input->name, chunk->offset);
}
