// SPDX-License-Identifier: GPL-2.0
#include "cli/command.h"
#include "commands/list/list.h"
#include "pmu/perfmon.h"

struct request {
	const char *cpu;
	const char *perfmon;
};

static void events_print(const lsk_listed_vec *events, enum lsk_output_format format)
{
	struct lsk_table *table = lsk_table_new("events");

	lsk_table_add_column(table, "core", *events->items[events->count - 1].core ? "Core" : NULL);
	lsk_table_add_column(table, "name", "Event");
	lsk_table_add_column(table, "encoding", "Encoding");
	lsk_table_add_column(table, "description", "Description");
	lsk_vec_for_each(event, events) {
		lsk_table_put_text(table, *event->core ? event->core : NULL);
		lsk_table_put_text(table, event->name);
		lsk_table_put_text(table, event->terms);
		lsk_table_put_text(table, event->about);
	}
	lsk_table_print(table, format, stdout);
	lsk_table_free(table);
}

static int list_run(struct lsk_cmdline *cmdline)
{
	const struct request *request = cmdline->request;
	lsk_listed_vec events = { 0 };
	struct lsk_cores cores;
	int err;

	if (cmdline->nr_arguments > 1)
		return lsk_fail(LSK_ERR_USAGE, "list takes one pattern; quote one that has a *");
	err = request->cpu ? lsk_cores_of_name(&cores, request->cpu) : lsk_cores_of_host(&cores);
	if (!err && request->perfmon)
		err = lsk_perfmon_load(&cores, request->perfmon);
	if (err)
		return err;
	if (!request->cpu)
		lsk_events_list_software(&events, cmdline->arguments[0] ?: "");
	err = lsk_events_list(&events, &cores, cmdline->arguments[0] ?: "");
	if (!err)
		events_print(&events, cmdline->format);
	lsk_listed_events_free(&events);
	return err;
}

static const struct lsk_option options[] = {
	{ "cpu", 0, "NAME", "those of this model, such as skx, icx or adl, and not this machine's",
	  LSK_TEXT(struct request, cpu), .flags = LSK_LAST_WINS },
	{ "perfmon", 0, "PATH", "add the events of Intel's perfmon files, or perf's pmu-events",
	  LSK_TEXT(struct request, perfmon), .flags = LSK_LAST_WINS },
	{ 0 },
};

const struct lsk_subcommand lsk_command_list = {
	.name = "list",
	.summary = "the events that can be counted and sampled",
	.synopsis = "[OPTION]... [PATTERN]",
	.description =
		"List the events that -e takes. PATTERN is part of a name or a description, or a name with * and ? in it. Letter case does not matter. One with a colon also finds tracepoints.",
	.examples = "lowskid list --cpu zen4",
	.groups = { { .options = options } },
	.formats = LSK_FORMATS_TABLE,
	LSK_REQUEST(struct request, 0),
	.run = list_run,
};
