// SPDX-License-Identifier: GPL-2.0
/*
 * A capture of one mapped file, by the recorder's own code and without the module. It has a sample
 * every 16 bytes. BEFORE is a shell line that runs before the recorder sees the mapping, and AFTER
 * one that runs before the recording ends.
 */
#include <err.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <glib.h>

#include "capture/sideband/log.h"
#include "format/stream.h"
#include "support/c/capture.h"

#define START 0x10000000
#define STEP  16
#define PID   INT32_MAX /* No process has it, so this one is gone. */

static void line_run(const char *line)
{
	char *arguments[] = { "sh", "-c", (char *)line, NULL };
	int status;

	if (!g_spawn_sync(NULL, arguments, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL,
			  &status, NULL) ||
	    status)
		errx(1, "'%s' failed", line);
}

static void sideband_write(const char *capture, struct lsk_seen_mapping *mapping,
			   const char *before, const char *after)
{
	struct lsk_writer *writer = lsk_writer_open(capture);
	struct lsk_binaries binaries = { .cache = lsk_build_id_cache() };
	struct lsk_sideband_log log = { .binaries = &binaries };
	int64_t mapped = g_get_monotonic_time();

	if (!writer || !(log.spool = lsk_spool_open(writer, NULL)))
		errx(1, "%s", lsk_error_message());
	lsk_spool_add_json(log.spool, LSK_CHUNK_META, json_object());
	line_run(before);
	mapping->age_ns = (g_get_monotonic_time() - mapped) * 1000;
	lsk_sideband_log_mapping(&log, 0, mapping);
	lsk_sideband_log_flush(&log);
	line_run(after);
	lsk_sideband_log_finish(&log);
	lsk_spool_add_json(log.spool, LSK_CHUNK_END, json_object());
	if (lsk_spool_close(log.spool) || lsk_writer_close(writer))
		errx(1, "%s", lsk_error_message());
	lsk_binaries_free(&binaries);
}

static void chunks_copy(struct lsk_fake *fake, struct lsk_stream *stream, enum lsk_chunk_kind kind)
{
	size_t size;
	void *bytes = lsk_stream_chunks_join(stream, kind, &size);

	if (bytes)
		lsk_fake_chunk(fake, kind, 0, bytes, size);
	free(bytes);
}

int main(int argc, char **argv)
{
	struct lsk_seen_mapping mapping = { PID, PID, .start = START };
	struct lsk_stream *stream;
	struct lsk_fake *fake;
	struct stat file;

	if (argc != 5)
		errx(2, "usage: map-record CAPTURE /FILE BEFORE AFTER");
	if (stat(argv[2], &file))
		err(1, "%s", argv[2]);
	mapping.path = argv[2];
	mapping.size = file.st_size;
	mapping.inode = file.st_ino;
	sideband_write(argv[1], &mapping, argv[3], argv[4]);

	stream = lsk_stream_open(argv[1]);
	if (!stream || unlink(argv[1]))
		errx(1, "cannot read %s back", argv[1]);
	fake = lsk_fake_new(argv[1], 1);
	chunks_copy(fake, stream, LSK_CHUNK_SIDEBAND);
	chunks_copy(fake, stream, LSK_CHUNK_HASHES);
	for (uint64_t at = 0; at < mapping.size; at += STEP)
		lsk_fake_sample(fake,
				&(struct lsk_fake_sample){ 0, at + 1, PID, PID, .ip = START + at });
	lsk_fake_finish(fake, true);
	lsk_fake_free(fake);
	lsk_stream_close(stream);
	return 0;
}
