// SPDX-License-Identifier: GPL-2.0
#include "pmu/perfmon.h"

#include <ctype.h>
#include <string.h>

#include "pmu/vendor/events.h"
#include "pmu/vendor/files.h"

#define MAX_LEVEL 6
/* The files do not say what an event costs. It only sets a sampling period. */
#define TYPICAL_EVENT_CYCLES 10

struct loader {
	struct lsk_model *model;
	struct lsk_vendor_files files;
	lsk_vendor_event_vec events;
};

/* So that the models and their text stay reachable. */
static LSK_VEC(void *) kept;

static const char *const constants[][2] = {
	{ "HYPERTHREADING_ON", "smt_on" },
	{ "THREADS_PER_CORE", "(1 + smt_on)" },
	{ "DURATIONTIMEINMILLISECONDS", "(1000 * seconds)" },
	{ "SYSTEM_TSC_FREQ", "tsc_ticks" },
};

/* In the order of IA32_PERF_METRICS. Intel's formulas use them, and its lists lack them. */
static const char *const metric_events[LSK_METRICS_MAX] = {
	"RETIRING",	    "BAD_SPECULATION",	  "FRONTEND_BOUND", "BACKEND_BOUND",
	"HEAVY_OPERATIONS", "BRANCH_MISPREDICTS", "FETCH_LATENCY",  "MEMORY_BOUND",
};

static char *keep(char *text)
{
	lsk_vec_push(&kept, text);
	return text;
}

static const char *member_text(const json_t *object, const char *name)
{
	return json_string_value(json_object_get(object, name)) ?: "";
}

/* Takes @text. */
static void entry_add(struct lsk_model *model, enum lsk_entry_kind kind, const char *name,
		      char *text)
{
	if (*text && !lsk_model_entry(model->base, kind, name))
		lsk_vec_push(&model->entries,
			     (struct lsk_entry){ kind, keep(lsk_strdup(name)), keep(text) });
	else
		free(text);
}

static void event_add(struct lsk_model *model, const struct lsk_vendor_event *event)
{
	struct lsk_rule limit = { .kind = LSK_RULE_LIMIT, .slots = event->slots };

	entry_add(model, LSK_ENTRY_EVENT, event->name, lsk_encoding_format(&event->encoding));
	entry_add(model, LSK_ENTRY_ABOUT, event->name, lsk_strdup(event->about));
	/* A known model has rules of its own, and they know more than these lists do. */
	if (limit.slots && !model->base->base) {
		limit.codes = keep(lsk_format("%04llx", event->encoding.config & LSK_CONFIG_CODE));
		lsk_vec_push(&model->rules, limit);
	}
}

static void event_name_print(const struct loader *loader, const json_t *metric, const char *name,
			     FILE *out)
{
	const char *suffix = strchrnul(name, ':');

	if (strcmp(suffix, ":retire_latency") == 0) {
		g_autofree char *event = g_strndup(name, suffix - name);
		const json_t *all = json_object_get(loader->files.latencies, "Data");
		const json_t *mean = json_object_get(json_object_get(all, event), "MEAN");

		/*
		 * A formula with a condition takes a negative latency as unknown, and uses a cost
		 * of its own. Any other keeps the name, so that its node is left out.
		 */
		if (mean || strstr(member_text(metric, "Formula"), " if "))
			fprintf(out, "(%f)", mean ? json_number_value(mean) : -1);
		else
			fputs(name, out);
	} else if (strcmp(suffix, ":perf_metrics") == 0) {
		fprintf(out, "%.*s", (int)(suffix - name), name);
	} else {
		fputs(name, out);
	}
}

/* The name that a metric's list gives the alias of @length bytes at @word, or NULL. */
static const char *alias_find(const json_t *list, const char *word, size_t length)
{
	const json_t *item;
	size_t i;

	json_array_foreach(list, i, item) {
		const char *alias = member_text(item, "Alias");

		if (strlen(alias) == length && memcmp(alias, word, length) == 0)
			return member_text(item, "Name");
	}
	return NULL;
}

static void word_print(const struct loader *loader, const json_t *metric, const char *word,
		       size_t length, FILE *out)
{
	const char *event = alias_find(json_object_get(metric, "Events"), word, length);
	const char *constant = alias_find(json_object_get(metric, "Constants"), word, length);

	for (size_t i = 0; constant && i < LSK_ARRAY_SIZE(constants); i++) {
		if (strcmp(constant, constants[i][0]) == 0)
			constant = constants[i][1];
	}
	if (event)
		event_name_print(loader, metric, event, out);
	else if (constant)
		fputs(constant, out);
	else
		fwrite(word, 1, length, out);
}

/* With names for aliases, and as a fraction. */
static char *formula_translate(const struct loader *loader, const json_t *metric)
{
	char *text = NULL;
	size_t size;
	FILE *out = lsk_text_stream(&text, &size);

	fputc('(', out);
	for (const char *at = member_text(metric, "Formula"); *at;) {
		size_t length = 0;

		while (isalnum((unsigned char)at[length]) || at[length] == '_')
			length++;
		length = LSK_MAX(length, 1);
		word_print(loader, metric, at, length, out);
		at += length;
	}
	fputs(") / 100", out);
	fclose(out);
	return text;
}

static void node_describe(struct lsk_model *model, const json_t *metric, const char *leaf)
{
	const char *over =
		strchr(member_text(json_object_get(metric, "Threshold"), "Formula"), '>');
	const char *about = member_text(metric, "BriefDescription");
	const char *stop = strstr(about, ". ");
	const char *locate = member_text(metric, "LocateWith");

	if (over)
		entry_add(model, LSK_ENTRY_OVER, leaf, lsk_format("%f", strtod(over + 1, NULL)));
	entry_add(model, LSK_ENTRY_ABOUT, leaf,
		  lsk_format("%.*s", stop ? (int)(stop - about) + 1 : (int)strlen(about), about));
	locate += strspn(locate, " ");
	if (isalpha((unsigned char)*locate))
		entry_add(model, LSK_ENTRY_LOCATE, leaf,
			  lsk_format("%.*s %d", (int)strcspn(locate, ";: "), locate,
				     TYPICAL_EVENT_CYCLES));
}

/* The file has the tree in order. Its levels are more reliable than the parents that it names. */
static void nodes_add(const struct loader *loader)
{
	const char *paths[MAX_LEVEL + 1] = { "" };
	json_int_t deepest_open = 0;
	const json_t *metric;
	size_t i;

	json_array_foreach(json_object_get(loader->files.metrics, "Metrics"), i, metric) {
		json_int_t level = json_integer_value(json_object_get(metric, "Level"));
		const char *leaf = member_text(metric, "MetricName");

		if (strcmp(member_text(metric, "Category"), "TMA") != 0 || !*leaf ||
		    !strncmp(leaf, "Info_", 5) || !strncmp(leaf, "Bottleneck_", 11) || level < 1 ||
		    level > LSK_MIN(deepest_open + 1, MAX_LEVEL))
			continue;
		/* Servers' files have this name, because their memory need not be DRAM. */
		if (strcmp(leaf, "L3_Miss_Bound") == 0)
			leaf = "DRAM_Bound";
		paths[level] =
			keep(lsk_format("%s%s%s", paths[level - 1], level > 1 ? "." : "", leaf));
		deepest_open = level;
		entry_add(loader->model, LSK_ENTRY_NODE, paths[level],
			  formula_translate(loader, metric));
		node_describe(loader->model, metric, leaf);
	}
}

static const struct lsk_model *model_make(struct loader *loader, const struct lsk_core *core)
{
	loader->model = lsk_alloc(sizeof(*loader->model));
	lsk_vec_push(&kept, loader->model);
	*loader->model = (struct lsk_model){
		.name = core->model->name,
		.title = core->model->title,
		.aliases = "",
		.base = core->model,
		.caps = core->model->caps,
	};
	lsk_vec_for_each(event, &loader->events)
		event_add(loader->model, event);
	for (size_t i = 0; i < LSK_MIN(core->caps.metrics, LSK_METRICS_MAX); i++)
		entry_add(loader->model, LSK_ENTRY_EVENT,
			  keep(lsk_format("PERF_METRICS.%s", metric_events[i])),
			  lsk_format("r%zx00", 0x80 + i));
	nodes_add(loader);
	return loader->model;
}

/* What came of a list, over the kinds of core. */
struct outcome {
	size_t takers;
	size_t guesses; /* Takers that neither a mapfile nor the events' units chose. */
	char *refusal;	/* Why one did not take it, or NULL. */
};

static int core_load(struct lsk_core *core, const char *path, struct outcome *outcome)
{
	struct loader loader = { 0 };
	int err = lsk_vendor_files_read(&loader.files, path, &core->caps);

	if (!err && lsk_vendor_events_parse(&loader.events, loader.files.events, core))
		err = lsk_fail(LSK_ERR_DATA, "%s: %s", path, lsk_error_message());
	if (!err && loader.files.is_mapped) {
		core->model = model_make(&loader, core);
		outcome->takers++;
	} else if (!err && !lsk_vendor_events_fit(&loader.events, core->model)) {
		outcome->refusal = outcome->refusal ?: lsk_strdup(lsk_error_message());
	} else if (!err && loader.events.count) {
		core->model = model_make(&loader, core);
		outcome->takers++;
		outcome->guesses += !loader.events.items[0].names_its_core;
	}
	lsk_vec_free(&loader.events);
	lsk_vendor_files_free(&loader.files);
	return err;
}

static int outcome_check(const struct outcome *outcome, const char *path, const char *title)
{
	if (!outcome->takers && outcome->refusal)
		return lsk_fail(
			LSK_ERR_DATA,
			"%s is not a list for %s, since %s; give this CPU's, or the whole of perfmon or pmu-events, whose mapfile chooses",
			path, title, outcome->refusal);
	if (!outcome->takers)
		return lsk_fail(
			LSK_ERR_DATA,
			"%s has no events for a core such as %s; lowskid takes neither the uncore's nor perf's metrics, so give the core's list",
			path, title);
	if (outcome->guesses > 1)
		return lsk_fail(
			LSK_ERR_DATA,
			"%s does not say which kind of core it is for; give the whole of perfmon or pmu-events, or choose one kind's CPUs",
			path);
	return 0;
}

int lsk_perfmon_load(struct lsk_cores *cores, const char *path)
{
	struct outcome outcome = { 0 };
	int err = 0;

	if (!lsk_cores_have_pmu(cores))
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"--perfmon names events of a PMU, and this machine has none that lowskid can use; 'lowskid doctor' says more");
	for (size_t i = 0; !err && i < cores->count; i++)
		err = core_load(&cores->kinds[i], path, &outcome);
	if (!err)
		err = outcome_check(&outcome, path, cores->kinds[0].model->title);
	free(outcome.refusal);
	return err;
}
