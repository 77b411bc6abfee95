// SPDX-License-Identifier: GPL-2.0
/* Replays the rings of a capture through the drain and the writer, and prints samples a second. */
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <zstd.h>

#include "base/files/file.h"
#include "capture/machine/clock.h"
#include "capture/module/ring.h"

#define RING_BYTES (32U << 20)
#define SECONDS	   3

/* Returns how many bytes of records it found room for. */
static size_t records_load(char *data, const char *path)
{
	size_t size, used = 0;
	char *file = lsk_file_read(path, 1U << 30, &size);
	struct lsk_chunk_header chunk;

	if (!file)
		errx(1, "%s", lsk_error_message());
	for (size_t at = sizeof(struct lsk_file_header); at + sizeof(chunk) <= size;
	     at += sizeof(chunk) + chunk.stored_size) {
		memcpy(&chunk, file + at, sizeof(chunk));
		if (chunk.kind != LSK_CHUNK_RING || used + chunk.size > RING_BYTES)
			continue;
		if (ZSTD_decompress(data + used, chunk.size, file + at + sizeof(chunk),
				    chunk.stored_size) != chunk.size)
			errx(1, "%s is damaged", path);
		used += chunk.size;
	}
	free(file);
	return used;
}

int main(int argc, char **argv)
{
	static char data[RING_BYTES];
	struct lsk_ring_header header = { 0 };
	struct lsk_ring_reader reader;
	struct lsk_ring ring = {
		.header = &header, .reader = &reader, .data = data, .size = RING_BYTES
	};
	struct lsk_writer *writer;
	struct lsk_spool *spool;
	double began;

	if (argc != 3)
		errx(2, "give a capture, and a file to write");
	header.head = records_load(data, argv[1]);
	writer = lsk_writer_open(argv[2]);
	spool = writer ? lsk_spool_open(writer, NULL) : NULL;
	if (!spool)
		errx(1, "%s", lsk_error_message());
	for (began = lsk_clock_seconds(); lsk_clock_seconds() < began + SECONDS; ring.tail = 0)
		lsk_ring_drain(&ring, spool, LSK_DRAIN_SWEEP);
	if (lsk_spool_close(spool) || lsk_writer_close(writer))
		errx(1, "%s", lsk_error_message());
	printf("%llu %.0f\n", (unsigned long long)ring.samples,
	       ring.samples / (lsk_clock_seconds() - began));
	return 0;
}
