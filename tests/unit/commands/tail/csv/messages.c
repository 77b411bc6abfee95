// SPDX-License-Identifier: GPL-2.0
/* Random messages, written in a random shape and dialect, are read back to the nanosecond. */
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "base/files/file.h"
#include "base/text.h"
#include "commands/tail/csv/messages.h"
#include "support/c/random.h"
#include "support/c/unit.h"

#define STAGES	 3
#define NS_PER_S 1000000000ULL
/* Some milliseconds before the year 2024 ends. */
#define START (1735689600 * NS_PER_S - 5000000)

enum shape {
	TIMESTAMPS,
	DURATIONS,
	EVENTS,
	SPANS,
	SHAPES
};
enum form {
	NANOSECONDS,
	GROUPED,
	SECONDS,
	DATED,
	FORMS
};

struct table {
	enum shape shape;
	enum form form;
	const char *date_format;
	char delimiter;
	char decimal;
	const char *line_end;
	bool quoted;
	bool titled;
	size_t count;
	uint64_t times[40][STAGES + 1];
	FILE *out;
};

static const char *const stages[] = { "recv", "decode", "book", "send" };

#define pick(seed, array) ((array)[lsk_random_below(seed, LSK_ARRAY_SIZE(array))])

static void table_draw(struct table *table, uint64_t *seed)
{
	static const char *const formats[] = { "%Y-%m-%dT%T", "%T",	     "%m/%d/%Y %T",
					       "%d/%m/%Y %T", "%d.%m.%Y %T", "%d %b %Y %T",
					       "%Y%m%d-%T" };
	static const char *const line_ends[] = { "\n", "\r\n", "\r" };
	static const char delimiters[] = { ',', ';', '\t', '|' };
	uint64_t now = START;

	table->shape = lsk_random_below(seed, SHAPES);
	table->form = lsk_random_below(seed, table->shape == DURATIONS ? DATED : FORMS);
	table->date_format = pick(seed, formats);
	table->delimiter = pick(seed, delimiters);
	table->decimal = table->delimiter == ';' ? ',' : '.';
	table->line_end = pick(seed, line_ends);
	table->quoted =
		lsk_random_below(seed, 2) || (table->form == GROUPED && table->delimiter == ',');
	table->titled = lsk_random_below(seed, 2);
	table->count = 2 + lsk_random_below(seed, LSK_ARRAY_SIZE(table->times) - 1);
	for (size_t i = 0; i < table->count; i++) {
		table->times[i][0] = now += 1 + lsk_random_below(seed, 1000000);
		/* The first row shows which mark groups digits, and overlaps the next. */
		for (int stage = 1; stage <= STAGES; stage++)
			table->times[i][stage] = table->times[i][stage - 1] + (i ? 1 : 1000000) +
						 lsk_random_below(seed, 20000);
	}
}

static void cell_put(const struct table *table, const char *text, bool last)
{
	fprintf(table->out, table->quoted ? "\"%s\"" : "%s", text);
	if (last)
		fputs(table->line_end, table->out);
	else
		fputc(table->delimiter, table->out);
}

static void time_put(const struct table *table, uint64_t ns)
{
	time_t seconds = ns / NS_PER_S;
	char text[64], digits[24];
	size_t length = 0;

	if (table->form == DATED)
		length = strftime(text, sizeof(text), table->date_format, gmtime(&seconds));
	else if (table->form == SECONDS)
		length = sprintf(text, "%ld", seconds);
	if (length)
		sprintf(text + length, "%c%09llu", table->decimal, ns % NS_PER_S);
	for (int i = 0, count = length ? 0 : sprintf(digits, "%" PRIu64, ns); i < count; i++) {
		if (table->form == GROUPED && i && (count - i) % 3 == 0)
			text[length++] = table->decimal == '.' ? ',' : '.';
		text[length++] = digits[i];
		text[length] = '\0';
	}
	cell_put(table, text, false);
}

static void headings_put(const struct table *table)
{
	static const char *const headings[SHAPES][6] = {
		[TIMESTAMPS] = { "id", "recv", "decode", "book", "send" },
		[DURATIONS] = { "id", "decode", "book", "send" },
		[EVENTS] = { "id", "stage", "ts" },
		[SPANS] = { "trace_id", "span", "start", "end" },
	};

	if (table->titled)
		fprintf(table->out, "\xef\xbb\xbfRun of 2024-12-31%s%s", table->line_end,
			table->line_end);
	for (const char *const *heading = headings[table->shape]; *heading; heading++)
		cell_put(table, *heading, false);
	cell_put(table, "symbol", true);
}

/* A table with a row for each stage has all rows of one stage together. */
static void rows_put(const struct table *table, int stage)
{
	for (size_t i = 0; i < table->count; i++) {
		const uint64_t *times = table->times[i];
		char id[24];

		sprintf(id, "%zu", i);
		cell_put(table, id, false);
		for (int at = 0; table->shape == TIMESTAMPS && at <= STAGES; at++)
			time_put(table, times[at]);
		for (int at = 1; table->shape == DURATIONS && at <= STAGES; at++)
			time_put(table, times[at] - times[at - 1]);
		if (table->shape >= EVENTS) {
			cell_put(table, stages[stage], false);
			if (table->shape == SPANS)
				time_put(table, times[stage - 1]);
			time_put(table, times[stage]);
		}
		cell_put(table, table->quoted ? "a, \"\"b\"\";\n|c" : "ab", true);
	}
}

static void messages_check(const struct table *table, const struct lsk_messages *messages)
{
	assert_int_equal(messages->list.count, table->count);
	assert_int_equal(messages->incomplete, 0);
	assert_int_equal(messages->nr_tags, 1);
	assert_string_equal(messages->tags[0].names.list.items[0],
			    table->quoted ? "a, \"b\";\n|c" : "ab");
	for (size_t i = 0; i < table->count; i++) {
		const struct lsk_message *message = &messages->list.items[i];
		const uint64_t *times = table->times[i];
		uint64_t ticks;

		assert_int_equal(message->id, i);
		assert_int_equal(message->ticks, times[STAGES] - times[0]);
		if (table->shape != DURATIONS)
			assert_int_equal(message->begin - messages->list.items[0].begin,
					 times[0] - table->times[0][0]);
		for (int stage = 1; stage <= STAGES; stage++) {
			assert_true(lsk_message_stage_ticks(
				messages, message, lsk_names_find(&messages->stages, stages[stage]),
				&ticks));
			assert_int_equal(ticks, times[stage] - times[stage - 1]);
		}
	}
}

static void table_try(struct table *table)
{
	struct lsk_input input = { .name = "table", .fd = memfd_create("table", 0) };
	struct lsk_csv_options options = { 0 };
	struct lsk_messages messages = { 0 };
	struct lsk_csv_report report = { 0 };
	char *text;

	table->out = lsk_text_stream(&text, &input.size);
	headings_put(table);
	for (int stage = table->shape == SPANS; stage <= (table->shape >= EVENTS ? STAGES : 0);
	     stage++)
		rows_put(table, stage);
	fclose(table->out);
	assert_int_equal(lsk_file_write_all(input.fd, text, input.size), 0);

	if (table->shape == DURATIONS)
		options = (struct lsk_csv_options){ .durations = "decode,book,send",
						    .unit = table->form == SECONDS ? "s" : "ns" };
	if (lsk_messages_read_csv(&messages, &input, &options, &report))
		fail_msg("%s:\n%s", lsk_error_message(), text);
	messages_check(table, &messages);
	lsk_messages_free(&messages);
	free(report.options);
	free(text);
	close(input.fd);
}

static void what_is_written_is_read(void **state)
{
	for (uint64_t round = 0; round < 1000; round++) {
		uint64_t seed = round << 32;
		struct table table;

		table_draw(&table, &seed);
		table_try(&table);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(what_is_written_is_read) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
