// SPDX-License-Identifier: GPL-2.0
#include "commands/dump/render.h"

#include <string.h>

#include "base/progress.h"
#include "cli/command.h"
#include "cli/reading.h"

static const char usage[] =
	"Usage: lowskid dump [OPTION]... [FILE]\n"
	"Print every event of a capture, in time order.\n"
	"\n"
	"      --only KINDS      any of samples, kernel, stamps, lost and tasks\n"
	"      --header          print the capture's description instead, as JSON\n"
	"      --format FORMAT   text, json (an object to a line) or csv\n" LSK_READING_HELP
		LSK_FILTER_HELP "\n"
	"Examples:\n"
	"  lowskid dump --only kernel\n"
	"  lowskid dump --only samples --format json | jq -r .symbol\n";

enum {
	OPTION_ONLY = 256,
	OPTION_HEADER,
	OPTION_FORMAT
};

struct request {
	struct lsk_reading reading;
	enum lsk_table_format format;
	unsigned int mask;
	bool header;
};

static unsigned int kind_mask(const char *name, size_t length)
{
	static const struct {
		const char *name;
		unsigned int mask;
	} kinds[] = {
		{ "samples", LSK_EVENT_BIT(LSK_EVENT_SAMPLE) },
		{ "kernel", LSK_EVENT_BIT(LSK_EVENT_KERNEL) | LSK_EVENT_BIT(LSK_EVENT_BLOCK) },
		{ "stamps", LSK_EVENTS_STAMPS },
		{ "lost", LSK_EVENT_BIT(LSK_EVENT_LOST) | LSK_EVENT_BIT(LSK_EVENT_GAP) },
		{ "tasks", LSK_EVENTS_SIDEBAND },
	};

	for (size_t i = 0; length && i < LSK_ARRAY_SIZE(kinds); i++) {
		if (strncmp(name, kinds[i].name, length) == 0)
			return kinds[i].mask;
	}
	return 0;
}

static int kinds_parse(const char *list, unsigned int *mask)
{
	for (*mask = 0;;) {
		size_t length = strcspn(list, ",");

		if (!kind_mask(list, length))
			return lsk_fail(
				LSK_ERR_USAGE,
				"--only takes samples, kernel, stamps, lost and tasks, not '%.*s'",
				(int)length, list);
		*mask |= kind_mask(list, length);
		if (!list[length])
			return 0;
		list += length + 1;
	}
}

static int option_take(void *context, int option)
{
	struct request *request = context;

	switch (option) {
	case OPTION_ONLY:
		return kinds_parse(optarg, &request->mask);
	case OPTION_HEADER:
		request->header = true;
		return 0;
	case OPTION_FORMAT:
		return lsk_table_format_parse(optarg, &request->format);
	default:
		return lsk_reading_option(&request->reading, option);
	}
}

static int request_check(const struct request *request)
{
	const struct lsk_reading *reading = &request->reading;
	const char *code_filter = lsk_reading_code_filter(reading);

	if (code_filter && !(request->mask & LSK_EVENT_BIT(LSK_EVENT_SAMPLE)))
		return lsk_fail(LSK_ERR_USAGE, "%s chooses among samples, which --only leaves out",
				code_filter);
	if (!request->header)
		return 0;
	if (lsk_reading_was_given(reading, OPTION_FORMAT) && request->format != LSK_TABLE_JSON)
		return lsk_fail(LSK_ERR_USAGE, "--header prints JSON; leave out --format");
	if (lsk_reading_was_given(reading, OPTION_ONLY) || reading->filter_options.count ||
	    reading->symfs)
		return lsk_fail(
			LSK_ERR_USAGE,
			"--header prints no events; leave out --only, --symfs and the filters");
	return 0;
}

static int options_parse(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "only", required_argument, NULL, OPTION_ONLY },
		{ "header", no_argument, NULL, OPTION_HEADER },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "help", no_argument, NULL, 'h' },
		LSK_READING_OPTIONS,
		LSK_FILTER_OPTIONS,
		{ 0 },
	};
	static const struct lsk_syntax syntax = { usage,
						  ":h" LSK_READING_LETTERS LSK_FILTER_LETTERS,
						  options, option_take };
	int err = lsk_reading_parse(&request->reading, &syntax, request, argc, argv);

	return err ? err : request_check(request);
}

static void event_take(void *context, const struct lsk_event *event)
{
	const struct lsk_dump *dump = context;

	if (event->type == LSK_EVENT_STAMP && event->stamp->kind == LSK_ENTRY_RING)
		return;
	if (lsk_filter_has_event(lsk_reader_filter(dump->reader), event))
		lsk_dump_event(dump, event);
	if (ferror(dump->out))
		lsk_reader_abort(dump->reader,
				 lsk_fail(LSK_ERR_SYSTEM, "cannot write the results: %m"));
}

static int capture_dump(struct request *request)
{
	struct lsk_dump dump = { &request->reading.reader, request->format, stdout };

	lsk_dump_begin(&dump);
	return lsk_reader_visit(dump.reader, request->mask, event_take, &dump);
}

int lsk_cmd_dump(int argc, char **argv)
{
	struct request request = { .mask = LSK_EVENTS_DEFAULT | LSK_EVENTS_STAMPS };
	const struct lsk_description *description;
	int err = options_parse(&request, argc, argv);

	lsk_progress_disable();
	if (err)
		return LSK_MIN(err, 0);
	err = lsk_reading_open(&request.reading, argc, argv);
	if (err)
		return err;

	description = request.reading.reader.description;
	if (request.header) {
		json_dumpf(description->json, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
		fputc('\n', stdout);
	} else {
		if (description->emulated)
			lsk_note("the CPU was emulated, so these events say nothing about silicon");
		err = capture_dump(&request);
	}
	lsk_reading_close(&request.reading);
	return err;
}
