// SPDX-License-Identifier: GPL-2.0
#include "commands/report/options.h"
#include "render/counts/sampled.h"
#include "render/profile/callchain.h"
#include "render/profile/rows.h"
#include "render/trust.h"

static int counters_print(struct lsk_report_request *request, enum lsk_output_format format)
{
	struct lsk_reader *reader = &request->reading.reader;
	struct lsk_sampled_counts counts;
	struct lsk_profile profile;

	if (!reader->description->nr_counters)
		return lsk_fail(
			LSK_ERR_DATA,
			"this capture's samples carry no counters; record a group, as in -e '{cycles,instructions}:S'");
	if (format != LSK_OUTPUT_JSON && !lsk_reader_filter(reader))
		lsk_symbols_skip_snapshots(reader->symbols);
	request->reading.filter_shown = format != LSK_OUTPUT_CSV;
	lsk_sampled_counts_read(&counts, &profile, reader);
	lsk_sampled_counts_print(&counts, &profile, format, request->limit, stdout);
	lsk_sampled_counts_free(&counts);
	lsk_profile_free(&profile);
	return 0;
}

static int reader_prepare(const struct lsk_cmdline *cmdline)
{
	struct lsk_report_request *request = cmdline->request;
	const struct lsk_grouping *grouping = &request->grouping;
	struct lsk_reader *reader = &request->reading.reader;
	bool needs_stacks = grouping->children || grouping->callchain.order;

	reader->splits_cpus = lsk_grouping_has(grouping, LSK_KEY_CPU);
	reader->quantum_ns = lsk_grouping_has(grouping, LSK_KEY_TIME) ? request->quantum_ns : 0;
	if (reader->splits_cpus && lsk_cpus_require(reader->stream))
		return LSK_ERR_UNSUPPORTED;
	if (reader->quantum_ns && lsk_times_require(reader->stream))
		return LSK_ERR_UNSUPPORTED;
	if (needs_stacks)
		return lsk_stacks_require(
			reader->stream,
			lsk_cmdline_has(cmdline, "callers callees children call-graph inverted"));
	/* JSON always counts the whole stacks. */
	if (cmdline->format != LSK_OUTPUT_JSON && !lsk_grouping_has(grouping, LSK_KEY_WHERE) &&
	    !lsk_reader_filter(reader))
		lsk_symbols_skip_snapshots(reader->symbols);
	return 0;
}

static int function_check(const struct lsk_grouping *grouping)
{
	const struct lsk_name_search *function = grouping->function;
	g_autofree char *parts = lsk_name_search_format_parts(function);
	g_autofree char *nearest = lsk_name_search_format_nearest(function);

	if (parts)
		lsk_note("'%s' matches %s", function->text, parts);
	if (function->is_met)
		return 0;
	return lsk_fail(LSK_ERR_DATA, "no stack has '%s'%s%s", function->text, nearest,
			grouping->inlines ? "" : "; --inline finds inlined functions");
}

static void rows_print(const struct lsk_cmdline *cmdline, const struct lsk_profile *profile,
		       struct lsk_rows *rows, const struct lsk_sampled_counts *counts)
{
	const struct lsk_report_request *request = cmdline->request;
	struct lsk_table *table;

	if (lsk_cmdline_has(cmdline, "header"))
		lsk_trust_print_origin(profile->description, stdout);
	if (cmdline->format != LSK_OUTPUT_CSV || !request->wants_tree) {
		lsk_report_print(profile, rows, request->grouping.function ? NULL : counts,
				 cmdline->format, request->limit, stdout);
		return;
	}
	lsk_trust_warn(profile);
	table = lsk_callchain_tabulate(rows);
	lsk_table_print(table, LSK_OUTPUT_CSV, stdout);
	lsk_table_free(table);
}

static int report_print(const struct lsk_cmdline *cmdline)
{
	struct lsk_report_request *request = cmdline->request;
	struct lsk_sampled_counts counts;
	struct lsk_profile profile;
	struct lsk_rows rows;
	int err = reader_prepare(cmdline);

	if (err)
		return err;
	request->reading.filter_shown = cmdline->format != LSK_OUTPUT_CSV;
	lsk_sampled_counts_read(&counts, &profile, &request->reading.reader);
	lsk_rows_group(&rows, &profile, &request->grouping);
	if (request->grouping.function)
		err = function_check(&request->grouping);
	if (!err)
		rows_print(cmdline, &profile, &rows, &counts);
	lsk_sampled_counts_free(&counts);
	lsk_rows_free(&rows);
	lsk_profile_free(&profile);
	return err;
}

static int report_run(struct lsk_cmdline *cmdline)
{
	struct lsk_report_request *request = cmdline->request;
	int err = lsk_report_options_finish(cmdline);

	if (!err)
		err = lsk_reading_open(&request->reading, cmdline);
	if (!err)
		err = request->only_counters ? counters_print(request, cmdline->format) :
					       report_print(cmdline);
	lsk_reading_close(&request->reading);
	lsk_name_search_free(&request->function);
	return err;
}

const struct lsk_subcommand lsk_command_report = {
	.name = "report",
	.summary = "where the samples fell: functions, lines, call trees",
	.synopsis = "[OPTION]... [FILE]",
	.description = "Show where a capture's samples fell, and how far to trust it.",
	.examples = "lowskid report --children -g\n"
		    "lowskid report --sort srcline,insn\n"
		    "lowskid report --callers malloc --sort symbol,srcline",
	.groups = { { .options = lsk_report_options },
		    LSK_INPUT_GROUPS(struct lsk_report_request, reading),
		    { lsk_report_tree_options, .title = "Call trees" },
		    LSK_FILTER_GROUPS(struct lsk_report_request, reading) },
	.formats = LSK_FORMATS_TABLE,
	LSK_REQUEST(struct lsk_report_request,
		    .grouping = { .keys = { LSK_KEY_SYMBOL, LSK_KEY_DSO },
				  .nr_keys = 2,
				  .callchain.least_percent = -1 },
		    .quantum_ns = 100000000, .limit = 30),
	.run = report_run,
};
