// SPDX-License-Identifier: GPL-2.0
/*
 * A perf.data file, read as report, dump, export and bundle read it. The input follows the magic number. If its
 * first byte is odd, it is records in pipe mode, after an attribute whose formats come from it too.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "base/files/create.h"
#include "base/files/file.h"
#include "commands/dump/render.h"
#include "commands/export/render_perf.h"
#include "format/cursor.h"
#include "format/perf/layout.h"
#include "format/redact/copy.h"
#include "query/redact.h"
#include "render/profile/rows.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void bytes_write(int fd, const void *bytes, size_t size)
{
	if (lsk_file_write_all(fd, bytes, size))
		abort();
}

static void attr_write(int fd, struct lsk_cursor *input)
{
	struct {
		uint64_t pipe_mode;
		struct perf_event_header header;
		struct perf_event_attr attr;
		uint64_t id;
	} start = { LSK_PERF_PIPE_HEADER,
		    { LSK_PERF_RECORD_ATTR, 0, sizeof(start) - sizeof(start.pipe_mode) },
		    { .size = sizeof(start.attr) },
		    1 };

	start.attr.sample_id_all = lsk_cursor_number(input, 1) >> 1 & 1;
	start.attr.sample_type = lsk_cursor_u32(input);
	start.attr.read_format = lsk_cursor_number(input, 1);
	start.attr.branch_sample_type = lsk_cursor_number(input, 3);
	start.attr.sample_regs_user = lsk_cursor_number(input, 3);
	bytes_write(fd, &start, sizeof(start));
}

struct dumper {
	struct lsk_dump dump;
	uint64_t time;
};

static void event_dump(void *context, const struct lsk_event *event)
{
	struct dumper *dumper = context;

	if (event->time < dumper->time)
		abort();
	dumper->time = event->time;
	lsk_dump_event(&dumper->dump, event);
}

static void file_read(struct lsk_reader *reader, FILE *out)
{
	struct lsk_grouping grouping = { { LSK_KEY_SYMBOL }, 1, .children = true };
	struct dumper dumper = { .dump = { reader, .out = out } };
	struct lsk_profile profile;
	struct lsk_rows rows;

	lsk_reader_visit(reader, LSK_EVENTS_DEFAULT, event_dump, &dumper);
	lsk_profile_read(&profile, reader);
	lsk_rows_group(&rows, &profile, &grouping);
	lsk_report_print(&profile, &rows, NULL, LSK_OUTPUT_TEXT, 0, out);
	lsk_rows_free(&rows);
	lsk_profile_free(&profile);
	lsk_perf_data_print(reader, out);
}

static size_t samples_count(struct lsk_stream *stream)
{
	size_t count = 0;

	lsk_stream_select(stream, LSK_EVENT_BIT(LSK_EVENT_SAMPLE));
	while (lsk_stream_next(stream))
		count++;
	return count;
}

/* The copy of a sound file has the same samples. */
static void copy_check(struct lsk_reader *reader)
{
	struct lsk_stream *stream = reader->stream;
	char *directory = lsk_temp_directory_create(), *path = lsk_format("%s/copy", directory);
	struct lsk_redaction redaction = { 0 };
	struct lsk_stream *copy;

	lsk_reader_redact(reader, &redaction, LSK_RELEVANT_TO_ALL);
	if (lsk_perf_copy_redacted(lsk_stream_input(stream), &redaction, path))
		abort();
	copy = lsk_stream_open(path);
	if (!lsk_stream_damage(stream) && (!copy || samples_count(copy) != samples_count(stream)))
		abort();
	lsk_stream_close(copy);
	lsk_stream_set_redaction(stream, NULL);
	lsk_redaction_free(&redaction);
	unlink(path);
	rmdir(directory);
	free(path);
	free(directory);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct lsk_input input = { .name = "input", .fd = memfd_create("input", MFD_CLOEXEC) };
	struct lsk_cursor rest = { .at = (const char *)data, .left = size };
	FILE *out = fopen("/dev/null", "w");
	struct lsk_stream *stream;

	bytes_write(input.fd, LSK_PERF_MAGIC, strlen(LSK_PERF_MAGIC));
	if (size && (data[0] & 1))
		attr_write(input.fd, &rest);
	bytes_write(input.fd, rest.at, rest.left);
	input.size = lseek(input.fd, 0, SEEK_CUR);

	stream = lsk_stream_open_input(&input);
	if (stream) {
		struct lsk_reader reader;

		/* Under this root there are no files, whatever path the input makes up. */
		lsk_reader_init(&reader, stream, "/dev/null");
		file_read(&reader, out);
		copy_check(&reader);
		lsk_reader_close(&reader);
	}
	close(input.fd);
	fclose(out);
	return 0;
}
