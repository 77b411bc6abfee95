// SPDX-License-Identifier: GPL-2.0
#include "commands/report/options.h"

#include <math.h>
#include <unistd.h>

#define TAKE(member, function) LSK_TAKE(struct lsk_report_request, member, function)
#define SET(member, to)	       LSK_SET(struct lsk_report_request, member, to)

/* As in perf, the start of a name will do, such as "sym". */
static int key_add(struct lsk_grouping *grouping, const char *name, size_t length)
{
	g_autofree char *known = NULL;

	for (enum lsk_key key = 0; key < LSK_KEYS; key++) {
		if (length < 3 || strncmp(name, lsk_key_names[key], length) != 0)
			continue;
		if (!lsk_grouping_has(grouping, key))
			grouping->keys[grouping->nr_keys++] = key;
		return 0;
	}
	known = lsk_choices_format(lsk_key_names, LSK_KEYS);
	return lsk_fail(LSK_ERR_USAGE, "--sort takes %s, not '%.*s'", known, (int)length, name);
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

static bool percent_parse(const char *text, double *percent)
{
	char *end;
	double value = g_ascii_strtod(text, &end);

	if (end == text || end[*end == '%'] || !(value >= 0 && value <= 100))
		return false;
	*percent = value;
	return true;
}

static int percent_take(const struct lsk_given *given, void *field)
{
	struct lsk_grouping *grouping = field;

	if (!percent_parse(given->text, &grouping->least_percent))
		return lsk_given_refuse(given, "a percentage from 0 to 100, such as 0.5");
	grouping->callchain.least_percent = grouping->least_percent;
	return 0;
}

static int tree_word_take(struct lsk_report_request *request, const char *word)
{
	struct lsk_callchain_options *options = &request->grouping.callchain;

	if (strcmp(word, "caller") == 0 || strcmp(word, "callee") == 0)
		options->order = strcmp(word, "caller") == 0 ? LSK_ORDER_CALLER : LSK_ORDER_CALLEE;
	else if (strcmp(word, "graph") == 0 || strcmp(word, "fractal") == 0)
		options->is_relative = strcmp(word, "fractal") == 0;
	else if (strcmp(word, "function") == 0 || strcmp(word, "address") == 0 ||
		 strcmp(word, "srcline") == 0)
		options->by_line = strcmp(word, "function") != 0;
	else if (strcmp(word, "none") == 0)
		request->wants_tree = false;
	else if (strcmp(word, "folded") == 0 || strcmp(word, "flat") == 0)
		return lsk_fail(
			LSK_ERR_USAGE,
			"-g draws a tree; 'lowskid flame --format folded' has each stack on a line");
	else if (strcmp(word, "percent") != 0 && !percent_parse(word, &options->least_percent))
		return lsk_fail(
			LSK_ERR_USAGE,
			"-g takes graph, fractal or none, a least percentage, caller or callee, and function or srcline, not '%s'",
			word);
	return 0;
}

static int tree_parse(struct lsk_report_request *request, const char *text)
{
	g_auto(GStrv) words = g_strsplit(text ?: "", ",", 0);
	int err = 0;

	request->wants_tree = true;
	for (char **word = words; *word && !err; word++)
		err = tree_word_take(request, *word);
	return err;
}

static int tree_take(const struct lsk_given *given, void *field)
{
	return tree_parse(field, given->text);
}

static int inverted_take(const struct lsk_given *given, void *field)
{
	(void)given;
	return tree_parse(field, "caller");
}

const struct lsk_option lsk_report_options[] = {
	{ "sort", 's', "KEYS",
	  "group by any of symbol, dso, comm, pid, tid, cpu, time, srcfile, srcline, insn, and where for your own line on the stack (symbol,dso)",
	  TAKE(grouping, keys_take) },
	{ "time-quantum", 0, "TIME", "the step of the key time (100ms)",
	  LSK_DURATION(struct lsk_report_request, quantum_ns), .needs = "sort" },
	{ "hierarchy", 0, NULL, "in text, a total for each value of a key, above its parts",
	  SET(grouping.hierarchy, true) },
	{ "children", 0, NULL, "also count each sample for its callers",
	  SET(grouping.children, true) },
	{ "no-children", SET(grouping.children, false) },
	{ "inline", 0, NULL, "count an inlined function apart from the one it is in",
	  SET(grouping.inlines, true) },
	{ "no-inline", SET(grouping.inlines, false) },
	{ "no-demangle", 0, NULL, "show functions by their symbols", SET(grouping.mangled, true) },
	{ "demangle", SET(grouping.mangled, false) },
	{ "counters", 0, NULL,
	  "only each function's IPC, Top-Down buckets and counts, where samples carry counters",
	  SET(only_counters, true),
	  .excludes =
		  "sort children callers callees inline call-graph inverted hierarchy no-demangle percent-limit" },
	{ "limit", 0, "N", "rows for each event in text, or 0 for all (30)",
	  LSK_LIMIT(struct lsk_report_request, limit) },
	{ "percent-limit", 0, "PERCENT", "leave out rows and calls under this (for calls, 0.5)",
	  TAKE(grouping, percent_take) },
	{ "header", .help = "also say how it was recorded" },
	/* What perf's ask for is always so. */
	{ .name = "stdio" },
	{ "show-nr-samples", .letter = 'n' },
	{ 0 },
};

const struct lsk_option lsk_report_tree_options[] = {
	{ "call-graph", 'g', "HOW",
	  "a tree of callers under each row, or of callees with --children. As in perf: graph or fractal, a least percentage, caller or callee, function or srcline",
	  LSK_TAKE_WHOLE(tree_take), .flags = LSK_OPTIONAL | LSK_LAST_WINS },
	{ "inverted", 'G', NULL, "as -g caller", LSK_TAKE_WHOLE(inverted_take) },
	{ "callers", 0, "FUNCTION", "who called it, and the tree of who called them",
	  LSK_TEXT(struct lsk_report_request, function_name), .excludes = "callees" },
	{ "callees", 0, "FUNCTION", "what it called, and the tree of what those called",
	  LSK_TEXT(struct lsk_report_request, function_name) },
	{ "max-stack", 0, "N", "the depth of each tree",
	  LSK_NUMBER(struct lsk_report_request, grouping.callchain.most_depth, 1, UINT32_MAX),
	  .needs = "call-graph inverted callers callees" },
	{ 0 },
};

/* perf takes the next word. getopt_long() has left it among the arguments. */
static int tree_argument_take(struct lsk_cmdline *cmdline)
{
	for (char **word = cmdline->arguments; *word; word++) {
		struct lsk_report_request trial = { 0 };
		const char *text = *word;
		bool is_value = strchr(text, ',') || strcmp(text, "folded") == 0 ||
				strcmp(text, "flat") == 0 || !tree_parse(&trial, text);

		if (!is_value || !access(text, F_OK))
			continue;
		memmove(word, word + 1,
			(cmdline->arguments + cmdline->nr_arguments - word) * sizeof(*word));
		cmdline->nr_arguments--;
		return tree_parse(cmdline->request, text);
	}
	return 0;
}

static int order_choose(struct lsk_report_request *request, const struct lsk_cmdline *cmdline)
{
	const char *option = lsk_cmdline_has(cmdline, "callers callees");
	struct lsk_grouping *grouping = &request->grouping;
	enum lsk_callchain_order *order = &grouping->callchain.order;
	enum lsk_callchain_order usual = grouping->children || lsk_cmdline_has(cmdline, "callees") ?
						 LSK_ORDER_CALLER :
						 LSK_ORDER_CALLEE;

	if (!option) {
		*order = request->wants_tree ? *order ?: usual : LSK_ORDER_NONE;
		return 0;
	}
	if (grouping->children)
		return lsk_fail(LSK_ERR_USAGE, "%s is already inclusive; leave out --children",
				option);
	if (*order && *order != usual)
		return lsk_fail(LSK_ERR_USAGE,
				"%s sets the tree's direction; leave out caller, callee and -G",
				option);
	*order = usual;
	/* No call has over 100%. */
	if (lsk_cmdline_has(cmdline, "call-graph") && !request->wants_tree)
		grouping->callchain.least_percent = INFINITY;
	request->function.text = lsk_strdup(request->function_name);
	grouping->function = &request->function;
	return 0;
}

int lsk_report_options_finish(struct lsk_cmdline *cmdline)
{
	struct lsk_report_request *request = cmdline->request;
	struct lsk_grouping *grouping = &request->grouping;
	int err = lsk_cmdline_has(cmdline, "call-graph") ? tree_argument_take(cmdline) : 0;

	if (err)
		return err;
	if (grouping->hierarchy && cmdline->format != LSK_OUTPUT_TEXT)
		return lsk_fail(
			LSK_ERR_USAGE,
			"--hierarchy is for text, and the other formats have every key in each row");
	if (lsk_cmdline_has(cmdline, "header") && cmdline->format != LSK_OUTPUT_TEXT)
		return lsk_fail(LSK_ERR_USAGE,
				"--header is for text; 'lowskid dump --header' gives JSON");
	if (lsk_cmdline_has(cmdline, "time-quantum") &&
	    (!request->quantum_ns || !lsk_grouping_has(grouping, LSK_KEY_TIME)))
		return lsk_fail(LSK_ERR_USAGE,
				"--time-quantum takes a time above 0, and goes with --sort time");
	if (grouping->hierarchy && !lsk_cmdline_has(cmdline, "sort")) {
		memcpy(grouping->keys,
		       (enum lsk_key[]){ LSK_KEY_COMM, LSK_KEY_DSO, LSK_KEY_SYMBOL },
		       3 * sizeof(*grouping->keys));
		grouping->nr_keys = 3;
	}
	return order_choose(request, cmdline);
}
