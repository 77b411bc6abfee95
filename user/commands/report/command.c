// SPDX-License-Identifier: GPL-2.0
#include "render/profile_rows.h"

#include "cli/command.h"
#include "cli/reading.h"
#include "render/counts/sampled.h"

struct request {
	struct lsk_reading reading;
	struct lsk_grouping grouping;
	uint64_t limit;
	bool only_counters;
};

/* As in perf, the start of a name will do, such as "sym". */
static int key_add(struct lsk_grouping *grouping, const char *name, size_t length)
{
	enum lsk_key key = 0;

	while (key < LSK_KEYS && (length < 3 || strncmp(name, lsk_key_names[key], length) != 0))
		key++;
	if (key == LSK_KEYS)
		return lsk_fail(
			LSK_ERR_USAGE,
			"--sort takes symbol, dso, comm, pid, tid, srcline and insn, not '%.*s'",
			(int)length, name);
	for (size_t i = 0; i < grouping->nr_keys; i++) {
		if (grouping->keys[i] == key)
			return 0;
	}
	grouping->keys[grouping->nr_keys++] = key;
	return 0;
}

static int keys_take(const struct lsk_given *given, void *field)
{
	struct lsk_grouping *grouping = field;

	grouping->nr_keys = 0;
	for (const char *list = given->text;; list++) {
		size_t length = strcspn(list, ",");
		int err = key_add(grouping, list, length);

		list += length;
		if (err || !*list)
			return err;
	}
}

static int counters_print(struct request *request, enum lsk_output_format format)
{
	struct lsk_reader *reader = &request->reading.reader;
	struct lsk_sampled_counts counts;
	struct lsk_profile profile;

	if (!reader->description->nr_counters)
		return lsk_fail(
			LSK_ERR_DATA,
			"this capture's samples carry no counters; that takes the module, Lunar Lake or a later CPU, and a record without -e or with a group under :S");
	if (format != LSK_OUTPUT_JSON && !lsk_reader_filter(reader))
		lsk_symbols_skip_snapshots(reader->symbols);
	request->reading.filter_shown = format != LSK_OUTPUT_CSV;
	lsk_sampled_counts_read(&counts, &profile, reader);
	lsk_sampled_counts_print(&counts, &profile, format, request->limit, stdout);
	lsk_sampled_counts_free(&counts);
	lsk_profile_free(&profile);
	return 0;
}

static int report_print(struct request *request, enum lsk_output_format format)
{
	const struct lsk_grouping *grouping = &request->grouping;
	struct lsk_sampled_counts counts;
	struct lsk_profile profile;
	struct lsk_rows rows;
	int err = 0;

	if (grouping->children || grouping->callers)
		err = lsk_stacks_require(request->reading.reader.stream,
					 grouping->callers ? "--callers" : "--children");
	if (err)
		return err;

	/* JSON always counts the whole stacks. */
	if (format != LSK_OUTPUT_JSON && !grouping->children && !grouping->callers &&
	    !lsk_reader_filter(&request->reading.reader))
		lsk_symbols_skip_snapshots(request->reading.reader.symbols);
	request->reading.filter_shown = format != LSK_OUTPUT_CSV;
	lsk_sampled_counts_read(&counts, &profile, &request->reading.reader);
	lsk_rows_group(&rows, &profile, grouping);
	if (grouping->callers && !rows.all.count)
		err = lsk_fail(
			LSK_ERR_DATA,
			"no stack has '%s'; 'lowskid report --children --limit 0' lists the symbols%s",
			grouping->callers,
			grouping->inlines ? "" : ", and --inline finds inlined ones");
	else
		lsk_report_print(&profile, &rows, grouping->callers ? NULL : &counts, format,
				 request->limit, stdout);
	lsk_sampled_counts_free(&counts);
	lsk_rows_free(&rows);
	lsk_profile_free(&profile);
	return err;
}

static int report_run(struct lsk_cmdline *cmdline)
{
	struct request *request = cmdline->request;
	int err;

	if (request->grouping.callers && request->grouping.children)
		return lsk_fail(LSK_ERR_USAGE,
				"--callers is already inclusive; leave out --children");
	if (request->only_counters && lsk_cmdline_has(cmdline, "sort children callers inline"))
		return lsk_fail(
			LSK_ERR_USAGE,
			"--counters is by function; leave out --sort, --children, --callers and --inline");
	err = lsk_reading_open(&request->reading, cmdline);
	if (!err)
		err = request->only_counters ? counters_print(request, cmdline->format) :
					       report_print(request, cmdline->format);
	lsk_reading_close(&request->reading);
	return err;
}

static const struct lsk_option options[] = {
	{ "sort", 's', "KEYS",
	  "group by any of symbol, dso, comm, pid, tid, srcline and insn, with commas between (symbol,dso)",
	  LSK_TAKE(struct request, grouping, keys_take) },
	{ "children", 0, NULL, "also count each sample for its callers",
	  LSK_FLAG(struct request, grouping.children) },
	{ "no-children", LSK_SET(struct request, grouping.children, false) },
	{ "callers", 0, "SYMBOL", "show who called SYMBOL, grouped by the same keys",
	  LSK_TEXT(struct request, grouping.callers) },
	{ "inline", 0, NULL, "count an inlined function apart from the one it is in",
	  LSK_FLAG(struct request, grouping.inlines) },
	{ "no-inline", LSK_SET(struct request, grouping.inlines, false) },
	{ "counters", 0, NULL,
	  "only each function's IPC, Top-Down buckets and counts, where samples carry counters",
	  LSK_FLAG(struct request, only_counters) },
	{ "limit", 0, "N", "rows for each event in text, or 0 for all (30)",
	  LSK_LIMIT(struct request, limit) },
	{ 0 },
};

const struct lsk_subcommand lsk_command_report = {
	.name = "report",
	.summary = "where the samples fell: functions, lines, instructions",
	.synopsis = "[OPTION]... [FILE]",
	.description = "Show where a capture's samples fell, and how far to trust it.",
	.examples = "lowskid report --children\n"
		    "lowskid report --sort srcline,insn\n"
		    "lowskid report --callers malloc --sort symbol,srcline",
	.groups = { { .options = options },
		    LSK_INPUT_GROUPS(struct request, reading),
		    LSK_FILTER_GROUPS(struct request, reading) },
	.formats = LSK_FORMATS_TABLE,
	LSK_REQUEST(struct request,
		    .grouping = { .keys = { LSK_KEY_SYMBOL, LSK_KEY_DSO }, .nr_keys = 2 },
		    .limit = 30),
	.run = report_run,
};
