// SPDX-License-Identifier: GPL-2.0
/* CSV as tail reads it. The first byte chooses the options. A message's stages must add up. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/files/file.h"
#include "commands/tail/csv/messages.h"
#include "commands/tail/tail.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void messages_check(const struct lsk_messages *messages)
{
	FILE *out = fopen("/dev/null", "w");
	struct lsk_tail tail;

	lsk_vec_for_each(message, &messages->list) {
		struct lsk_step_cursor cursor;
		uint64_t sum = 0;

		lsk_step_cursor_init(&cursor, messages, message);
		while (lsk_step_cursor_next(&cursor))
			sum += cursor.ticks;
		if (sum != message->ticks || sum > LSK_STEP_TICKS_MAX)
			abort();
	}
	lsk_tail_analyse(
		&tail, messages, NULL,
		&(struct lsk_tail_options){ .percentile = 75, .focus = messages->list.items });
	lsk_tail_print_text(&tail, out);
	lsk_tail_print_json(&tail, NULL, 0, out);
	lsk_tail_print_timeline(&tail, LSK_OUTPUT_TEXT, out);
	lsk_tail_free(&tail);
	fclose(out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct lsk_csv_options options[] = {
		{ 0 },
		{ .unit = "us" },
		{ .times = "1,2,3", .unit = "2.6GHz" },
		{ .durations = "1:ms,2:ns", .decimal = "," },
		{ .id = "1", .stage = "2", .times = "3", .unit = "ns" },
		{ .id = "1", .stage = "2", .times = "3,4", .unit = "s" },
		{ .id = "1", .stage = "2", .durations = "3", .unit = "ns" },
		{ .encoding = "UTF-16", .date_format = "%d/%m/%y %T" },
	};
	struct lsk_input input = { .name = "input", .size = size - 1 };
	struct lsk_messages messages = { 0 };
	struct lsk_csv_report report = { 0 };

	if (!size)
		return 0;
	input.fd = memfd_create("csv", MFD_CLOEXEC);
	if (lsk_file_write_all(input.fd, data + 1, size - 1))
		abort();
	if (!lsk_messages_read_csv(&messages, &input, &options[data[0] % LSK_ARRAY_SIZE(options)],
				   &report) &&
	    messages.list.count)
		messages_check(&messages);
	lsk_messages_free(&messages);
	free(report.options);
	close(input.fd);
	return 0;
}
