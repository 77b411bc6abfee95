// SPDX-License-Identifier: GPL-2.0
#include "pmu/perfmon.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include <jansson.h>

#include "base/files/file.h"
#include "pmu/encoding.h"

#define MAP_MAX_BYTES  (1 << 20)
#define JSON_MAX_BYTES (64 << 20)
#define MAX_LEVEL      6
#define MAX_ENTRIES    20000
/* The files do not say what an event costs. It only sets a sampling period. */
#define TYPICAL_EVENT_CYCLES 10

enum map_column {
	MAP_CPU,
	MAP_VERSION,
	MAP_FILE,
	MAP_KIND,
	MAP_CORE_TYPE,
	MAP_NATIVE_MODEL,
	MAP_COLUMNS
};

struct loader {
	struct lsk_model *model;
	json_t *events;
	json_t *metrics;
	json_t *latencies;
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

/* Of a list such as "0x2A,0x2B", the first. */
static uint64_t member_number(const json_t *object, const char *name)
{
	return strtoull(member_text(object, name), NULL, 0);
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

/* A known model has rules of its own, and they know more than these lists do. */
static void limit_add(struct lsk_model *model, const json_t *event, uint64_t code)
{
	const char *list = member_text(event, "Counter");
	struct lsk_rule rule = { .kind = LSK_RULE_LIMIT };

	if (model->base->base)
		return;
	for (char *end; isdigit((unsigned char)*list); list = end + strspn(end, ", "))
		rule.slots |= LSK_SLOT_BIT(strtoul(list, &end, 10) % LSK_SLOT_FIXED);
	if (rule.slots) {
		rule.codes = keep(lsk_format("%04" PRIx64, code));
		lsk_vec_push(&model->rules, rule);
	}
}

static void event_add(struct lsk_model *model, const json_t *event)
{
	const char *name = member_text(event, "EventName");
	struct lsk_encoding encoding = {
		.config = (member_number(event, "EventCode") & 0xff) |
			  (member_number(event, "UMask") & 0xff) << 8 |
			  (member_number(event, "EdgeDetect") & 1) << 18 |
			  (member_number(event, "AnyThread") & 1) << 21 |
			  (member_number(event, "Invert") & 1) << 23 |
			  (member_number(event, "CounterMask") & 0xff) << 24 |
			  (member_number(event, "UMaskExt") & 0xff) << 40,
		.extra = member_number(event, "MSRValue"),
	};

	/* The module has no field for a threshold that must be met exactly. */
	if (!*name || !encoding.config || member_number(event, "Equal"))
		return;
	entry_add(model, LSK_ENTRY_EVENT, name, lsk_encoding_format(&encoding));
	entry_add(model, LSK_ENTRY_ABOUT, name, lsk_strdup(member_text(event, "BriefDescription")));
	limit_add(model, event, encoding.config & LSK_CONFIG_CODE);
}

static void event_name_print(const struct loader *loader, const char *name, FILE *out)
{
	const char *suffix = strchrnul(name, ':');

	if (strcmp(suffix, ":retire_latency") == 0) {
		g_autofree char *event = g_strndup(name, suffix - name);
		const json_t *all = json_object_get(loader->latencies, "Data");
		const json_t *mean = json_object_get(json_object_get(all, event), "MEAN");

		/* The formulas take a negative latency as unknown, and use a cost of their own. */
		fprintf(out, "(%f)", mean ? json_number_value(mean) : -1);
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
		event_name_print(loader, event, out);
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

	json_array_foreach(json_object_get(loader->metrics, "Metrics"), i, metric) {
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

static int json_read(json_t **json, const char *dir, const char *file)
{
	g_autofree char *path = lsk_format("%s/%s", dir, file + (*file == '/'));
	size_t size;
	g_autofree char *text = lsk_file_read(path, JSON_MAX_BYTES, &size);
	json_error_t error;

	json_decref(*json);
	*json = text ? json_loadb(text, size, 0, &error) : NULL;
	if (text && !*json)
		lsk_error_set("%s, line %d: %s", path, error.line, error.text);
	return *json ? 0 : LSK_ERR_DATA;
}

static bool row_is_for(char *const *fields, const struct lsk_cpu_caps *caps)
{
	uint32_t type = caps->core_type >> 24, native = caps->core_type & 0xffffff;
	char name[64];
	int length = snprintf(name, sizeof(name), "GenuineIntel-%u-%X", caps->family, caps->model);

	if (*fields[MAP_CORE_TYPE] &&
	    (strtoul(fields[MAP_CORE_TYPE], NULL, 0) != (type ? type : 0x40) ||
	     (native && strtoul(fields[MAP_NATIVE_MODEL], NULL, 0) != native)))
		return false;
	if (strcmp(fields[MAP_CPU], name) == 0)
		return true;
	snprintf(name + length, sizeof(name) - length, "-%X", caps->stepping);
	return fnmatch(fields[MAP_CPU], name, 0) == 0;
}

static int files_read(struct loader *loader, const struct lsk_cpu_caps *caps, const char *dir,
		      char *map)
{
	int err = 0;

	while (map && !err) {
		char *line = strsep(&map, "\r\n");
		char *fields[MAP_COLUMNS];
		const char *kind;

		for (int i = 0; i < MAP_COLUMNS; i++)
			fields[i] = line ? strsep(&line, ",") : "";
		if (!row_is_for(fields, caps))
			continue;
		kind = fields[MAP_KIND];
		if (strcmp(kind, "core") == 0 || strcmp(kind, "hybridcore") == 0)
			err = json_read(&loader->events, dir, fields[MAP_FILE]);
		else if (strcmp(kind, "metrics") == 0)
			err = json_read(&loader->metrics, dir, fields[MAP_FILE]);
		else if (strcmp(kind, "retire latency") == 0)
			err = json_read(&loader->latencies, dir, fields[MAP_FILE]);
	}
	return err;
}

static int model_fill(struct loader *loader, const struct lsk_core *core, const char *dir)
{
	const json_t *events = json_object_get(loader->events, "Events");
	const json_t *event;
	size_t i;

	if (!json_array_size(events))
		return lsk_fail(
			LSK_ERR_DATA,
			"%s has no events for family %u model %#x; get a newer copy of Intel's perfmon repository",
			dir, core->caps.family, core->caps.model);
	if (json_array_size(events) + json_array_size(json_object_get(loader->metrics, "Metrics")) >
	    MAX_ENTRIES)
		return lsk_fail(LSK_ERR_DATA, "%s has more than %d events and metrics for one CPU",
				dir, MAX_ENTRIES);

	loader->model = lsk_alloc(sizeof(*loader->model));
	lsk_vec_push(&kept, loader->model);
	*loader->model = (struct lsk_model){
		.name = core->model->name,
		.title = core->model->title,
		.aliases = "",
		.base = core->model,
		.caps = core->model->caps,
	};
	json_array_foreach(events, i, event)
		event_add(loader->model, event);
	for (i = 0; i < LSK_MIN(core->caps.metrics, LSK_METRICS_MAX); i++)
		entry_add(loader->model, LSK_ENTRY_EVENT,
			  keep(lsk_format("PERF_METRICS.%s", metric_events[i])),
			  lsk_format("r%zx00", 0x80 + i));
	nodes_add(loader);
	return 0;
}

int lsk_perfmon_load(struct lsk_cores *cores, const char *dir)
{
	g_autofree char *path = lsk_format("%s/mapfile.csv", dir);
	int err = 0;

	for (size_t i = 0; !err && i < cores->count; i++) {
		struct lsk_core *core = &cores->kinds[i];
		g_autofree char *map = lsk_file_read(path, MAP_MAX_BYTES, NULL);
		struct loader loader = { 0 };

		if (!map)
			err = lsk_fail(LSK_ERR_DATA,
				       "%s; --perfmon takes a copy of Intel's perfmon repository",
				       lsk_error_message());
		if (!err)
			err = files_read(&loader, &core->caps, dir, map);
		if (!err)
			err = model_fill(&loader, core, dir);
		if (!err)
			core->model = loader.model;
		json_decref(loader.events);
		json_decref(loader.metrics);
		json_decref(loader.latencies);
	}
	return err;
}
