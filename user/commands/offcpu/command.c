// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "base/files/create.h"
#include "cli/reading.h"
#include "commands/offcpu/render.h"

#define DEFAULT_SVG "offcpu.svg"

struct request {
	struct lsk_reading reading;
	struct lsk_offcpu_view view;
	const char *output;
	bool all;
};

static int options_check(const struct lsk_cmdline *cmdline, const struct lsk_offcpu_view *view)
{
	const char *code_filter = lsk_cmdline_has_any(cmdline, lsk_code_filter_options);

	if (view->table == LSK_OFFCPU_TABLES)
		return 0;
	if (LSK_FORMAT_BIT(cmdline->format) & LSK_FORMATS_FLAME)
		return lsk_fail(LSK_ERR_USAGE, "a flame graph shows the waits; leave out --table");
	if (view->state != LSK_WAIT_STATES && view->table != LSK_OFFCPU_WAITS)
		return lsk_fail(LSK_ERR_USAGE,
				"--state chooses among waits, which that --table does not show");
	if (view->table != LSK_OFFCPU_INTERRUPTS)
		return 0;
	if (code_filter)
		return lsk_fail(LSK_ERR_USAGE,
				"%s chooses among waits, which that --table does not show",
				code_filter);
	if (view->limit && lsk_cmdline_has(cmdline, "limit"))
		return lsk_fail(LSK_ERR_USAGE,
				"the table of interrupts is complete; leave out --limit");
	return 0;
}

static int report_write(const struct lsk_cmdline *cmdline, const struct lsk_offcpu *offcpu)
{
	const char *code_filter = lsk_cmdline_has_any(cmdline, lsk_code_filter_options);
	const struct request *request = cmdline->request;
	const char *path = request->output;
	char number[LSK_NUMBER_MAX];
	FILE *out;

	if (code_filter && !(offcpu->description->kernel_events & LSK_KEVENT_STACKS))
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"the waits in %s have no stacks, which %s needs; use 'lowskid record --off-cpu'",
			request->reading.name, code_filter);
	if (offcpu->hidden)
		lsk_note("%s of waiting is hidden",
			 lsk_ns_format(number, (double)offcpu->hidden * offcpu->ns_per_tick));
	if (!offcpu->threads.count && !offcpu->interruptions.count)
		return lsk_fail(LSK_ERR_DATA, "%s has no kernel events of those threads%s",
				request->reading.name,
				request->all ? "" : "; -a shows every task that it has");

	if (!path && cmdline->format == LSK_OUTPUT_SVG && isatty(STDOUT_FILENO))
		path = DEFAULT_SVG;
	out = lsk_output_open(path);
	if (!out)
		return LSK_ERR_SYSTEM;
	lsk_offcpu_print(offcpu, &request->view, cmdline->format, out);
	return lsk_output_close(out, path);
}

static int offcpu_run(struct lsk_cmdline *cmdline)
{
	struct request *request = cmdline->request;
	int err = options_check(cmdline, &request->view);
	struct lsk_offcpu offcpu = { 0 };

	if (!err)
		err = lsk_reading_open(&request->reading, cmdline);
	if (!err)
		err = lsk_offcpu_read(&offcpu, &request->reading.reader, request->all);
	if (!err)
		err = report_write(cmdline, &offcpu);
	lsk_offcpu_free(&offcpu);
	lsk_reading_close(&request->reading);
	return err;
}

static const struct lsk_option options[] = {
	{ "all", 'a', NULL,
	  "every task that the recorded CPUs ran, and not only the recorded processes and their children",
	  LSK_FLAG(struct request, all), .excludes = "pid" },
	{ "table", 0, "NAME", "only threads, waits or interrupts",
	  LSK_CHOICE(struct request, view.table, lsk_offcpu_table_names) },
	{ "state", 0, "STATE", "only the waits that are blocked, runnable or unknown",
	  LSK_CHOICE(struct request, view.state, lsk_wait_state_names) },
	{ "limit", 0, "N", "threads and waits that text shows, or 0 for all (20)",
	  LSK_LIMIT(struct request, view.limit) },
	{ "output", 'o', "FILE",
	  "where to write it (standard output, but " DEFAULT_SVG
	  " for an SVG that would go to a terminal)",
	  LSK_TEXT(struct request, output) },
	{ 0 },
};

const struct lsk_subcommand lsk_command_offcpu = {
	.name = "offcpu",
	.summary = "where threads waited, and what interrupted them",
	.synopsis = "[OPTION]... [FILE]",
	.description = "Say where threads waited, blocked or runnable, and what interrupted them.",
	.examples =
		"lowskid record --off-cpu -- ./server && lowskid offcpu\n"
		"lowskid offcpu --format svg -o waits.svg\n"
		"lowskid record -C 3 --quiet-cores 3 -- sleep 60 && lowskid offcpu --table interrupts",
	.groups = { { .options = options },
		    LSK_INPUT_GROUPS(struct request, reading),
		    LSK_FILTER_GROUPS(struct request, reading) },
	.formats = LSK_FORMATS_TABLE | LSK_FORMATS_FLAME,
	LSK_REQUEST(struct request, .view = { LSK_OFFCPU_TABLES, LSK_WAIT_STATES, .limit = 20 }),
	.run = offcpu_run,
};
