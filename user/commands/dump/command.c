// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/progress.h"
#include "cli/reading.h"
#include "commands/dump/render.h"

struct request {
	struct lsk_reading reading;
	unsigned int mask;
	bool header;
};

/* The start of a name will do. */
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

static int kinds_take(const struct lsk_given *given, void *field)
{
	unsigned int *mask = field;

	*mask = 0;
	for (const char *list = given->text;; list++) {
		size_t length = strcspn(list, ",");

		if (!kind_mask(list, length))
			return lsk_fail(
				LSK_ERR_USAGE,
				"--only takes samples, kernel, stamps, lost and tasks, not '%.*s'",
				(int)length, list);
		*mask |= kind_mask(list, length);
		list += length;
		if (!*list)
			return 0;
	}
}

static int options_check(const struct lsk_cmdline *cmdline)
{
	const char *code_filter = lsk_cmdline_has_any(cmdline, lsk_code_filter_options);
	const struct request *request = cmdline->request;

	if (code_filter && !(request->mask & LSK_EVENT_BIT(LSK_EVENT_SAMPLE)))
		return lsk_fail(LSK_ERR_USAGE, "%s chooses among samples, which --only leaves out",
				code_filter);
	if (!request->header)
		return 0;
	if (lsk_cmdline_has(cmdline, "format") && cmdline->format != LSK_OUTPUT_JSON)
		return lsk_fail(LSK_ERR_USAGE, "--header prints JSON; leave out --format");
	if (lsk_cmdline_has(cmdline, "only symfs vmlinux") || request->reading.filter_options.count)
		return lsk_fail(
			LSK_ERR_USAGE,
			"--header prints no events; leave out --only, --symfs and the filters");
	return 0;
}

static int dump_run(struct lsk_cmdline *cmdline)
{
	struct request *request = cmdline->request;
	struct lsk_dump dump = { &request->reading.reader, cmdline->format, .out = stdout };
	int err = options_check(cmdline);

	lsk_progress_disable();
	if (!err)
		err = lsk_reading_open(&request->reading, cmdline);
	if (!err && request->header) {
		json_dumpf(dump.reader->description->json, stdout,
			   JSON_INDENT(2) | JSON_ENSURE_ASCII);
		fputc('\n', stdout);
	} else if (!err) {
		if (dump.reader->description->emulated)
			lsk_note("the CPU was emulated, so these events say nothing about silicon");
		err = lsk_dump_print(&dump, request->mask);
	}
	lsk_reading_close(&request->reading);
	return err;
}

static const struct lsk_option options[] = {
	{ "only", 0, "KINDS", "any of samples, kernel, stamps, lost and tasks",
	  LSK_TAKE(struct request, mask, kinds_take) },
	{ "header", 0, NULL, "print the capture's description instead, as JSON",
	  LSK_FLAG(struct request, header) },
	{ 0 },
};

const struct lsk_subcommand lsk_command_dump = {
	.name = "dump",
	.summary = "every event of a capture",
	.synopsis = "[OPTION]... [FILE]",
	.description = "Print every event of a capture, in time order.",
	.examples = "lowskid dump --only kernel\n"
		    "lowskid dump --only samples --format json | jq -r .symbol",
	.groups = { { .options = options },
		    LSK_INPUT_GROUPS(struct request, reading),
		    LSK_FILTER_GROUPS(struct request, reading) },
	.formats = LSK_FORMATS_TABLE,
	.format_help = "text, json (an object to a line) or csv",
	LSK_REQUEST(struct request, .mask = LSK_EVENTS_DEFAULT | LSK_EVENTS_STAMPS),
	.run = dump_run,
};
