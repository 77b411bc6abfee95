// SPDX-License-Identifier: GPL-2.0
#include "format/native/writer.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include <zlib.h>
#include <zstd.h>

#include "base/files/create.h"
#include "base/files/file.h"

/* The writer must keep up with the rings. On raw records this is as fast as 1, and a fifth smaller. */
#define COMPRESSION_LEVEL 3

struct lsk_writer {
	char *path;
	int fd;
	int failure; /* An errno. */
	uint64_t size;
	struct lsk_chunk_encoder encoder;
};

int lsk_chunk_encode(struct lsk_chunk_encoder *encoder, enum lsk_chunk_kind kind, uint32_t stream,
		     const void *bytes, size_t size)
{
	struct lsk_chunk_header header = {
		.sync = LSK_CHUNK_SYNC, .kind = kind, .stream = stream, .size = size
	};
	size_t bound = ZSTD_compressBound(size);
	size_t stored;

	if (size > LSK_CHUNK_MAX_SIZE)
		return lsk_fail(LSK_ERR_DATA, "a chunk of %zu bytes is past the limit of %u", size,
				LSK_CHUNK_MAX_SIZE);
	encoder->zstd = encoder->zstd ?: ZSTD_createCCtx();
	if (!encoder->zstd)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot compress: %s", strerror(ENOMEM));
	ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_checksumFlag, 1);

	lsk_vec_reserve(&encoder->bytes, sizeof(header) + bound);
	stored = ZSTD_compress2(encoder->zstd, encoder->bytes.items + sizeof(header), bound, bytes,
				size);
	if (ZSTD_isError(stored))
		return lsk_fail(LSK_ERR_SYSTEM, "cannot compress: %s", ZSTD_getErrorName(stored));

	header.stored_size = stored;
	header.crc = crc32(0, (const Bytef *)&header, offsetof(struct lsk_chunk_header, crc));
	memcpy(encoder->bytes.items, &header, sizeof(header));
	encoder->bytes.count = sizeof(header) + stored;
	return 0;
}

void lsk_chunk_encoder_free(struct lsk_chunk_encoder *encoder)
{
	ZSTD_freeCCtx(encoder->zstd);
	lsk_vec_free(&encoder->bytes);
}

static int failure_report(const struct lsk_writer *writer)
{
	return lsk_fail(LSK_ERR_SYSTEM, "cannot write to %s: %s; what it holds so far can be read",
			writer->path, strerror(writer->failure));
}

static int bytes_append(struct lsk_writer *writer, const void *bytes, size_t size)
{
	if (lsk_file_write_all(writer->fd, bytes, size)) {
		writer->failure = errno;
		return failure_report(writer);
	}
	writer->size += size;
	return 0;
}

struct lsk_writer *lsk_writer_open_fd(int fd, const char *name)
{
	struct lsk_file_header header = { .version = LSK_FILE_VERSION, .size = sizeof(header) };
	struct lsk_writer *writer = lsk_alloc(sizeof(*writer));

	writer->path = lsk_strdup(name);
	writer->fd = fd;
	memcpy(header.magic, LSK_FILE_MAGIC, sizeof(header.magic));
	if (bytes_append(writer, &header, sizeof(header))) {
		lsk_error_set("cannot write to %s: %s", name, strerror(writer->failure));
		lsk_writer_discard(writer);
		return NULL;
	}
	return writer;
}

struct lsk_writer *lsk_writer_open(const char *path)
{
	int fd = lsk_file_create(path);

	return fd < 0 ? NULL : lsk_writer_open_fd(fd, path);
}

int lsk_writer_add(struct lsk_writer *writer, enum lsk_chunk_kind kind, uint32_t stream,
		   const void *bytes, size_t size)
{
	struct lsk_chunk_encoder *encoder = &writer->encoder;
	int err = writer->failure ? failure_report(writer) :
				    lsk_chunk_encode(encoder, kind, stream, bytes, size);

	return err ? err : bytes_append(writer, encoder->bytes.items, encoder->bytes.count);
}

int lsk_writer_add_stored(struct lsk_writer *writer, const void *bytes, size_t size)
{
	return writer->failure ? failure_report(writer) : bytes_append(writer, bytes, size);
}

int lsk_writer_add_json(struct lsk_writer *writer, enum lsk_chunk_kind kind, const json_t *object)
{
	g_autofree char *text = json_dumps(object, JSON_COMPACT);

	if (!text)
		return lsk_fail(LSK_ERR_DATA, "cannot encode the capture's description");
	return lsk_writer_add(writer, kind, 0, text, strlen(text));
}

uint64_t lsk_writer_size(const struct lsk_writer *writer)
{
	return writer->size;
}

static void writer_free(struct lsk_writer *writer)
{
	lsk_chunk_encoder_free(&writer->encoder);
	free(writer->path);
	free(writer);
}

int lsk_writer_close(struct lsk_writer *writer)
{
	int err;

	if (lsk_file_close(writer->fd) && !writer->failure)
		writer->failure = errno;
	err = writer->failure ? failure_report(writer) : 0;
	writer_free(writer);
	return err;
}

void lsk_writer_discard(struct lsk_writer *writer)
{
	lsk_file_discard(writer->fd);
	writer_free(writer);
}
