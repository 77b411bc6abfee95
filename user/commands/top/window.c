// SPDX-License-Identifier: GPL-2.0
#include "commands/top/window.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files/create.h"
#include "symbols/objects.h"

#define NAME "the live capture"
/* The symbols keep every stack and file that they have met, so they are made anew this often. */
#define SYMBOLS_LIFE_US (120 * G_USEC_PER_SEC)
#define COPY_BYTES	(1 << 20)

static int input_fill(struct lsk_input *input, struct lsk_history *history, bool is_over)
{
	struct lsk_writer *writer;
	int err;

	input->fd = memfd_create("window", MFD_CLOEXEC);
	if (input->fd < 0)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot make room for " NAME ": %m");
	writer = lsk_writer_open_fd(fcntl(input->fd, F_DUPFD_CLOEXEC, 0), NAME);
	if (!writer)
		return LSK_ERR_SYSTEM;
	err = lsk_history_write(history, is_over, writer);
	input->size = lsk_writer_size(writer);
	if (lsk_writer_close(writer))
		return LSK_ERR_SYSTEM;
	return err;
}

static void stream_take(struct lsk_window_reader *window, struct lsk_stream *stream,
			uint64_t names_version)
{
	int64_t now = g_get_monotonic_time();

	if (window->reader.stream && names_version == window->names_version &&
	    now - window->symbols_made_us < SYMBOLS_LIFE_US) {
		lsk_reader_set_stream(&window->reader, stream);
		return;
	}
	/* The warning comes once, at the end, since finding the packages is slow. */
	if (window->reader.symbols)
		lsk_missing_forget(&lsk_symbols_objects(window->reader.symbols)->missing);
	lsk_reader_close(&window->reader);
	lsk_reader_init(&window->reader, stream, NULL);
	window->names_version = names_version;
	window->symbols_made_us = now;
}

int lsk_window_read(struct lsk_window_reader *window, bool is_over)
{
	uint64_t names_version = lsk_history_names_version(window->history);
	struct lsk_input input = { .name = lsk_strdup(NAME) };
	int err = input_fill(&input, window->history, is_over);
	struct lsk_stream *stream = err ? NULL : lsk_stream_open_input(&input);

	lsk_input_close(&input);
	if (err)
		return err;
	if (!stream)
		return LSK_ERR_DATA;
	lsk_content_free(&window->content);
	stream_take(window, stream, names_version);
	window->content = (struct lsk_content){ &window->reader, .slow = window->slow };
	return lsk_content_read(&window->content);
}

int lsk_window_save(const struct lsk_window_reader *window, const char *path)
{
	const struct lsk_input *input = lsk_stream_input(window->reader.stream);
	g_autofree char *bytes = lsk_alloc(COPY_BYTES);
	FILE *out = lsk_output_open(path);

	if (!out)
		return LSK_ERR_SYSTEM;
	for (uint64_t at = 0; at < input->size; at += COPY_BYTES) {
		size_t size = LSK_MIN(input->size - at, COPY_BYTES);

		if (lsk_input_read(input, at, bytes, size))
			fwrite(bytes, 1, size, out);
	}
	return lsk_output_close(out, path);
}

void lsk_window_free(struct lsk_window_reader *window)
{
	lsk_content_free(&window->content);
	lsk_reader_close(&window->reader);
}
