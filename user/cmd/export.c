// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "cmd/command.h"
#include "cmd/reading.h"
#include "output/perfetto.h"

static const char usage[] =
	"Usage: lowskid export --to FORMAT [OPTION]... [FILE]\n"
	"Write a capture in another tool's format.\n"
	"\n"
	"      --to FORMAT       one of those below\n"
	"  -o, --output FILE     where to write it (standard output, but the format's own\n"
	"                        file if that is a terminal)\n" LSK_READING_HELP "\n"
	"Formats:\n";

enum {
	OPTION_TO = 256
};

static int perfetto_write(const struct lsk_reading *reading, FILE *out)
{
	uint32_t kernel_events = lsk_stream_description(reading->stream)->kernel_events;

	if (kernel_events && !(kernel_events & LSK_KEVENT_SCHED))
		lsk_warn(
			"interrupts, faults and system calls are left out, as only the scheduler's "
			"events can place them; record with sched in -K");
	return lsk_perfetto_print(reading->stream, reading->symbols, out);
}

static const struct format {
	const char *name;
	const char *file;
	const char *summary;
	int (*write)(const struct lsk_reading *reading, FILE *out);
} formats[] = {
	{ "perfetto", "trace.json", "stages, kernel events and samples, for ui.perfetto.dev",
	  perfetto_write },
};

struct request {
	struct lsk_reading reading;
	const struct format *format;
	const char *output;
	bool help;
};

static int format_take(struct request *request, const char *name)
{
	for (size_t i = 0; i < LSK_ARRAY_SIZE(formats); i++) {
		request->format = &formats[i];
		if (strcmp(name, formats[i].name) == 0)
			return 0;
	}
	return lsk_fail(LSK_ERR_USAGE,
			"there is no format '%s'; 'lowskid export --help' lists them", name);
}

static int options_parse(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "to", required_argument, NULL, OPTION_TO },
		{ "output", required_argument, NULL, 'o' },
		{ "help", no_argument, NULL, 'h' },
		LSK_READING_OPTIONS,
		{ 0 },
	};
	int option, err = 0;

	while (!err && (option = getopt_long(argc, argv, ":o:h" LSK_READING_LETTERS, options,
					     NULL)) != -1) {
		if (option == OPTION_TO)
			err = format_take(request, optarg);
		else if (option == 'o')
			request->output = optarg;
		else if (option == 'h')
			request->help = true;
		else
			err = lsk_reading_option(&request->reading, option, argv);
	}
	return err;
}

static void help_print(void)
{
	fputs(usage, stdout);
	for (size_t i = 0; i < LSK_ARRAY_SIZE(formats); i++)
		printf("  %-10s %s (%s)\n", formats[i].name, formats[i].summary, formats[i].file);
	fputs("\nExample:\n  lowskid export --to perfetto -o trace.json\n", stdout);
}

static int capture_export(const struct request *request)
{
	const char *path = request->output;
	FILE *out;
	int err;

	if (!path && isatty(STDOUT_FILENO))
		path = request->format->file;
	out = lsk_output_open(path);
	if (!out)
		return LSK_ERR_SYSTEM;
	if (lsk_stream_description(request->reading.stream)->emulated)
		lsk_note("the CPU was emulated, so these events say nothing about silicon");
	err = request->format->write(&request->reading, out);
	return lsk_output_close(out, path) ?: err;
}

int lsk_cmd_export(int argc, char **argv)
{
	struct request request = { 0 };
	int err = options_parse(&request, argc, argv);

	if (err)
		return err;
	if (request.help) {
		help_print();
		return 0;
	}
	if (!request.format)
		return lsk_fail(LSK_ERR_USAGE,
				"export needs --to FORMAT; 'lowskid export --help' lists them");
	err = lsk_reading_open(&request.reading, argc, argv);
	if (err)
		return err;
	err = capture_export(&request);
	lsk_reading_close(&request.reading);
	return err;
}
