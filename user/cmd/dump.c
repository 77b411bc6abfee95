// SPDX-License-Identifier: GPL-2.0
#include "output/dump.h"

#include <string.h>

#include "cmd/command.h"
#include "cmd/reading.h"

static const char usage[] =
	"Usage: lowskid dump [OPTION]... [FILE]\n"
	"Print every event of a capture, in time order.\n"
	"\n"
	"      --only KINDS      any of samples, kernel, lost and tasks, with commas\n"
	"      --header          print the capture's description instead, as JSON\n"
	"      --format FORMAT   text, json (an object to a line) or csv\n" LSK_READING_HELP "\n"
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
	bool help;
};

static unsigned int kind_mask(const char *name, size_t length)
{
	static const struct {
		const char *name;
		unsigned int mask;
	} kinds[] = {
		{ "samples", LSK_EVENT_BIT(LSK_EVENT_SAMPLE) },
		{ "kernel", LSK_EVENT_BIT(LSK_EVENT_KERNEL) | LSK_EVENT_BIT(LSK_EVENT_BLOCK) },
		{ "lost", LSK_EVENT_BIT(LSK_EVENT_LOST) },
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
			return lsk_fail(LSK_ERR_USAGE,
					"--only takes samples, kernel, lost and tasks, not '%.*s'",
					(int)length, list);
		*mask |= kind_mask(list, length);
		if (!list[length])
			return 0;
		list += length + 1;
	}
}

static int options_parse(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "only", required_argument, NULL, OPTION_ONLY },
		{ "header", no_argument, NULL, OPTION_HEADER },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "help", no_argument, NULL, 'h' },
		LSK_READING_OPTIONS,
		{ 0 },
	};
	int option, err = 0;

	while (!err &&
	       (option = getopt_long(argc, argv, ":h" LSK_READING_LETTERS, options, NULL)) != -1) {
		if (option == OPTION_ONLY)
			err = kinds_parse(optarg, &request->mask);
		else if (option == OPTION_HEADER)
			request->header = true;
		else if (option == OPTION_FORMAT)
			err = lsk_table_format_parse(optarg, &request->format);
		else if (option == 'h')
			request->help = true;
		else
			err = lsk_reading_option(&request->reading, option, argv);
	}
	return err;
}

static void events_dump(const struct request *request)
{
	struct lsk_dump dump = { request->reading.stream, request->reading.symbols, request->format,
				 stdout };
	const struct lsk_event *event;

	lsk_stream_select(dump.stream, request->mask | LSK_EVENTS_SIDEBAND);
	lsk_dump_begin(&dump);
	while (!ferror(dump.out) && (event = lsk_stream_next(dump.stream))) {
		lsk_symbols_feed(dump.symbols, event);
		if (request->mask & LSK_EVENT_BIT(event->type))
			lsk_dump_event(&dump, event);
	}
}

int lsk_cmd_dump(int argc, char **argv)
{
	struct request request = { .mask = LSK_EVENTS_ALL };
	const struct lsk_description *description;
	int err = options_parse(&request, argc, argv);

	if (err)
		return err;
	if (request.help) {
		fputs(usage, stdout);
		return 0;
	}
	err = lsk_reading_open(&request.reading, argc, argv);
	if (err)
		return err;

	description = lsk_stream_description(request.reading.stream);
	if (request.header) {
		json_dumpf(description->json, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
		fputc('\n', stdout);
	} else {
		if (description->emulated)
			lsk_note("the CPU was emulated, so these events say nothing about silicon");
		events_dump(&request);
	}
	lsk_reading_close(&request.reading);
	return 0;
}
