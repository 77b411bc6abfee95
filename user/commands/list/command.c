// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <string.h>

#include "cli/command.h"
#include "cli/options.h"
#include "pmu/evlist.h"
#include "pmu/perfmon.h"
#include "render/table.h"

static const char usage[] =
	"Usage: lowskid list [OPTION]... [PATTERN]\n"
	"List the events that -e takes. PATTERN is part of a name or a description, or a name with\n"
	"* and ? in it. Letter case does not matter.\n"
	"\n"
	"      --cpu NAME          those of this model, such as skx, icx or adl, and not this machine's\n"
	"      --perfmon DIR       add Intel's events from its perfmon files\n"
	"      --format FORMAT     text, json or csv\n"
	"\n"
	"Examples:\n"
	"  lowskid list --cpu zen4\n";

struct listed {
	char *name;
	const char *about;
};

struct listing {
	const char *pattern;
	LSK_VEC(struct listed) events;
};

static void event_consider(void *context, const char *name, const char *about)
{
	struct listing *listing = context;

	if (strcasestr(name, listing->pattern) || strcasestr(about, listing->pattern) ||
	    fnmatch(listing->pattern, name, FNM_CASEFOLD) == 0)
		lsk_vec_push(&listing->events, (struct listed){ lsk_strdup(name), about });
}

static int listed_compare(const void *left, const void *right)
{
	const struct listed *a = left, *b = right;

	return strcasecmp(a->name, b->name);
}

/* Whether it made a row. An event that no counter of the core can take gets none. */
static bool event_put(struct lsk_table *table, const struct lsk_core *core,
		      const struct listed *event)
{
	struct lsk_evlist list = { .cores = { .kinds = { *core }, .count = 1 } };
	char *request = lsk_format("cpu/%s/", event->name);
	bool usable = lsk_evlist_parse(&list, request) == 0;

	if (usable) {
		char *terms = lsk_encoding_format(&list.evsels.items[0].demands[0].encoding);

		lsk_table_put_text(table, *core->label ? core->label : NULL);
		lsk_table_put_text(table, event->name);
		lsk_table_put_text(table, terms);
		lsk_table_put_text(table, event->about);
		free(terms);
	}
	lsk_evlist_free(&list);
	free(request);
	return usable;
}

static int events_print(const struct lsk_cores *cores, const char *pattern,
			enum lsk_table_format format)
{
	struct lsk_table *table = lsk_table_new("events");
	size_t rows = 0;

	lsk_table_add_column(table, "core", *cores->kinds[0].label ? "Core" : NULL);
	lsk_table_add_column(table, "name", "Event");
	lsk_table_add_column(table, "encoding", "Encoding");
	lsk_table_add_column(table, "description", "Description");
	for (const struct lsk_core *core = cores->kinds; core < cores->kinds + cores->count;
	     core++) {
		struct listing listing = { .pattern = pattern };

		lsk_encoding_visit_names(core->model, event_consider, &listing);
		lsk_vec_sort(&listing.events, listed_compare);
		lsk_vec_for_each(event, &listing.events) {
			rows += event_put(table, core, event);
			free(event->name);
		}
		lsk_vec_free(&listing.events);
	}

	if (rows)
		lsk_table_print(table, format, stdout);
	lsk_table_free(table);
	if (!rows) {
		char *near = lsk_encoding_suggest(cores->kinds[0].model, pattern);

		lsk_error_set("no event of %s matches '%s'%s%s%s", cores->kinds[0].model->title,
			      pattern, near ? "; did you mean " : "", near ? near : "",
			      near ? "?" : "");
		free(near);
		return LSK_ERR_DATA;
	}
	return 0;
}

struct request {
	const char *cpu;
	const char *perfmon;
	enum lsk_table_format format;
};

static int option_take(void *context, int option)
{
	struct request *request = context;

	switch (option) {
	case 'c':
		request->cpu = optarg;
		return 0;
	case 'p':
		request->perfmon = optarg;
		return 0;
	case 'f':
		return lsk_table_format_parse(optarg, &request->format);
	default:
		return LSK_OPTION_NOT_MINE;
	}
}

int lsk_cmd_list(int argc, char **argv)
{
	static const struct option options[] = {
		{ "cpu", required_argument, NULL, 'c' },
		{ "perfmon", required_argument, NULL, 'p' },
		{ "format", required_argument, NULL, 'f' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	static const struct lsk_syntax syntax = { usage, ":h", options, option_take };
	struct request request = { 0 };
	int err = lsk_options_parse(&syntax, &request, argc, argv);
	struct lsk_cores cores;

	if (!err && argc - optind > 1)
		err = lsk_fail(LSK_ERR_USAGE, "list takes one pattern; quote one that has a *");
	if (!err)
		err = request.cpu ? lsk_cores_of_name(&cores, request.cpu) :
				    lsk_cores_of_host(&cores);
	if (!err && request.perfmon)
		err = lsk_perfmon_load(&cores, request.perfmon);
	if (err)
		return LSK_MIN(err, 0);
	return events_print(&cores, optind < argc ? argv[optind] : "", request.format);
}
