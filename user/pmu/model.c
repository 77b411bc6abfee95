// SPDX-License-Identifier: GPL-2.0
#include "pmu/model.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

#define BLANKS	       " \t"
#define FAMILY_CORE    6 /* Most of Intel's. */
#define FAMILY_ZEN     0x17
#define CORE_TYPE_P    0x40000000
#define CORE_TYPE_E    0x20000000
#define CORE_TYPE_MASK 0xff000000
#define ADAPTIVE_PEBS  4   /* The first such format. */
#define WITHDRAWN      "-" /* As an entry's or rule's text: a base has it, and this model does not. */

#ifndef LSK_MODELS_FILE
#define LSK_MODELS_FILE "build/user/pmu/models.txt"
#endif

/* Writable, because the models point into it. */
extern char lsk_models_text[];
asm(".pushsection .data\n"
    "lsk_models_text:\n"
    ".incbin \"" LSK_MODELS_FILE "\"\n"
    ".byte 0\n"
    ".popsection");

static LSK_VEC(struct lsk_model *) models;
static lsk_model_cpu_vec quirks[LSK_QUIRKS];
static pthread_once_t models_once = PTHREAD_ONCE_INIT;

enum argument {
	ARGUMENT_NONE,
	ARGUMENT_SLOTS,
	ARGUMENT_NUMBERS,
	ARGUMENT_TEXT,
};

static const struct {
	const char *keyword;
	enum argument argument;
} rule_syntax[LSK_RULE_KINDS] = {
	[LSK_RULE_LIMIT] = { "limit", ARGUMENT_SLOTS },
	[LSK_RULE_ALSO] = { "also", ARGUMENT_SLOTS },
	[LSK_RULE_PRECISE] = { "precise", ARGUMENT_SLOTS },
	[LSK_RULE_PDIR] = { "pdir", ARGUMENT_SLOTS },
	[LSK_RULE_AS_P] = { "as-p", ARGUMENT_NUMBERS },
	[LSK_RULE_AS_PPP] = { "as-ppp", ARGUMENT_NUMBERS },
	[LSK_RULE_AUX] = { "aux", ARGUMENT_NUMBERS },
	[LSK_RULE_PERIOD] = { "period", ARGUMENT_NUMBERS },
	[LSK_RULE_PDIR_PERIOD] = { "pdir-period", ARGUMENT_NUMBERS },
	[LSK_RULE_OFFCORE] = { "offcore", ARGUMENT_NUMBERS },
	[LSK_RULE_OFF_MODULE] = { "off-module", ARGUMENT_NONE },
	[LSK_RULE_OWN_COUNTER] = { "own-counter", ARGUMENT_NONE },
	[LSK_RULE_SNOOP] = { "snoop", ARGUMENT_NONE },
	[LSK_RULE_FRONTEND] = { "frontend", ARGUMENT_NONE },
	[LSK_RULE_LATENCY] = { "latency", ARGUMENT_NONE },
	[LSK_RULE_SMT_ERRATUM] = { "smt-erratum", ARGUMENT_TEXT },
	[LSK_RULE_AS_IBS] = { "as-ibs", ARGUMENT_TEXT },
	[LSK_RULE_NEAR_IBS] = { "near-ibs", ARGUMENT_TEXT },
};

static const char *const entry_keywords[LSK_ENTRY_KINDS] = {
	[LSK_ENTRY_EVENT] = "event", [LSK_ENTRY_LET] = "let",	    [LSK_ENTRY_NODE] = "node",
	[LSK_ENTRY_OVER] = "over",   [LSK_ENTRY_LOCATE] = "locate", [LSK_ENTRY_ABOUT] = "about",
	[LSK_ENTRY_FIX] = "fix",
};

static const char *const source_names[LSK_SOURCES] = {
	"unknown",	"haswell",   "skylake",	  "skylake-server", "lion-cove",
	"panther-cove", "gracemont", "crestmont", "arctic-wolf",    "zen2",
	"zen3",		"zen4",	     "zen5",	  "zen6",
};

static const char *const quirk_names[LSK_QUIRKS] = { "no-adaptive-pebs", "ibs-erratum-1238",
						     "ibs-erratum-1293" };

/* @count if it is not among them. */
static size_t name_index(const char *const *names, size_t count, const char *name)
{
	size_t index = 0;

	while (index < count && strcmp(names[index], name) != 0)
		index++;
	return index;
}

/* Cuts the first word off, and leaves @rest at the next. Gives "" at the end. */
static char *word_take(char **rest)
{
	char *word = *rest;
	char *end = word + strcspn(word, BLANKS);

	*rest = end + strspn(end, BLANKS);
	*end = '\0';
	return word;
}

/* Such as 0-3,f0. */
static bool slots_parse(const char *text, uint64_t *slots)
{
	char *end;

	*slots = 0;
	do {
		unsigned long offset = *text == 'f' ? LSK_SLOT_FIXED : 0;
		unsigned long first = strtoul(text + !!offset, &end, 10);
		unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

		if (end == text || first > last || last >= LSK_SLOT_FIXED)
			return false;
		while (first <= last)
			*slots |= LSK_SLOT_BIT(offset + first++);
		text = end + 1;
	} while (*end == ',');
	return !*end;
}

static bool codes_match(const char *codes, uint64_t config)
{
	char *end;

	if (strcmp(codes, "*") == 0)
		return true;
	do {
		unsigned long first = strtoul(codes, &end, 16);
		unsigned long code = config & (end - codes > 2 ? 0xffff : 0xff);
		unsigned long last = *end == '-' ? strtoul(end + 1, &end, 16) : first;

		if (code >= first && code <= last)
			return true;
		codes = end + 1;
	} while (*end == ',');
	return false;
}

static bool rule_parse(struct lsk_model *model, enum lsk_rule_kind kind, char *rest)
{
	struct lsk_rule *rule = lsk_vec_push(&model->rules, (struct lsk_rule){ .kind = kind });

	rule->codes = word_take(&rest);
	rule->text = rest;
	if (!*rule->codes || rule->codes[strspn(rule->codes, "0123456789abcdef,-*")])
		return false;
	if (strcmp(rest, WITHDRAWN) == 0)
		return true;

	switch (rule_syntax[kind].argument) {
	case ARGUMENT_SLOTS:
		return slots_parse(rest, &rule->slots);
	case ARGUMENT_NUMBERS:
		return lsk_text_to_u64(word_take(&rest), &rule->numbers[0]) &&
		       (!*rest || lsk_text_to_u64(rest, &rule->numbers[1]));
	case ARGUMENT_TEXT:
		return *rest;
	default:
		return !*rest;
	}
}

/* Model numbers and ranges, then any of P, E, type=N, family=N and stepping=A-B. */
static bool cpus_parse(lsk_model_cpu_vec *cpus, char *rest)
{
	struct lsk_model_cpu cpu = { .family = FAMILY_CORE, .last_stepping = UINT32_MAX };
	char *numbers = word_take(&rest);

	while (*rest) {
		const char *word = word_take(&rest);

		if (strcmp(word, "P") == 0)
			cpu.core_type = CORE_TYPE_P;
		else if (strcmp(word, "E") == 0)
			cpu.core_type = CORE_TYPE_E;
		else if (sscanf(word, "type=%x", &cpu.core_type) != 1 &&
			 sscanf(word, "family=%x", &cpu.family) != 1 &&
			 sscanf(word, "stepping=%u-%u", &cpu.first_stepping, &cpu.last_stepping) !=
				 2)
			return false;
	}
	while (numbers) {
		int found = sscanf(strsep(&numbers, ","), "%x-%x", &cpu.model, &cpu.last_model);

		if (found < 1)
			return false;
		if (found == 1)
			cpu.last_model = cpu.model;
		lsk_vec_push(cpus, cpu);
	}
	return true;
}

/* The counters, the PEBS format and the bytes of IA32_PERF_METRICS. */
static bool caps_parse(struct lsk_cpu_caps *caps, char *rest)
{
	uint64_t slots;

	if (!slots_parse(word_take(&rest), &slots))
		return false;
	caps->general = slots & LSK_SLOTS_GENERAL;
	caps->fixed = slots >> LSK_SLOT_FIXED;
	return sscanf(rest, "pebs=%u metrics=%u", &caps->pebs_format, &caps->metrics) == 2;
}

/* @base_name is kept until every file has been read. */
static bool line_parse(struct lsk_model *model, const char *keyword, char *rest,
		       const char **base_name)
{
	for (int kind = 0; kind < LSK_ENTRY_KINDS; kind++) {
		if (strcmp(keyword, entry_keywords[kind]) == 0) {
			const char *name = word_take(&rest);

			lsk_vec_push(&model->entries, (struct lsk_entry){ kind, name, rest });
			return *rest;
		}
	}
	for (int kind = 0; kind < LSK_RULE_KINDS; kind++) {
		if (strcmp(keyword, rule_syntax[kind].keyword) == 0)
			return rule_parse(model, kind, rest);
	}
	if (strcmp(keyword, "cpu") == 0)
		return cpus_parse(&model->cpus, rest);
	if (strcmp(keyword, "similar-cpu") == 0)
		return cpus_parse(&model->similar_cpus, rest);
	if (strcmp(keyword, "quirk") == 0) {
		size_t quirk = name_index(quirk_names, LSK_QUIRKS, word_take(&rest));

		return quirk < LSK_QUIRKS && cpus_parse(&quirks[quirk], rest);
	}
	if (strcmp(keyword, "data-source") == 0) {
		model->data_source = name_index(source_names, LSK_SOURCES, rest);
		return model->data_source < LSK_SOURCES;
	}
	if (strcmp(keyword, "counters") == 0)
		return caps_parse(&model->caps, rest);

	/* The module's build reads this one. */
	if (strcmp(keyword, "module-core") == 0)
		return *rest;

	if (strcmp(keyword, "from") == 0)
		*base_name = rest;
	else if (strcmp(keyword, "alias") == 0)
		model->aliases = rest;
	else if (strcmp(keyword, "pfm") == 0)
		model->pfm = rest;
	else
		return false;
	return true;
}

static struct lsk_model *model_named(const char *name)
{
	for (size_t i = 0; i < models.count; i++) {
		if (models.items[i] && strcmp(models.items[i]->name, name) == 0)
			return models.items[i];
	}
	return NULL;
}

/* The files are part of the program, so an error in one is a bug, and every test run shows it. */
static void __attribute__((noreturn)) model_reject(const struct lsk_model *model, const char *what)
{
	lsk_note("the built-in model '%s' has a bad '%s' line", model ? model->name : "", what);
	abort();
}

static void base_inherit(struct lsk_model *model)
{
	const struct lsk_model *source = model;

	while (source->base && !source->caps.general)
		source = source->base;
	model->caps = source->caps;
	for (source = model; source && !model->data_source; source = source->base)
		model->data_source = source->data_source;
	model->caps.vendor = LSK_VENDOR_INTEL;
	model->caps.family = FAMILY_CORE;
	model->caps.pmu_version = 2;
	if (lsk_model_rule(model, LSK_RULE_NEAR_IBS, 0)) {
		model->caps.vendor = LSK_VENDOR_AMD;
		model->caps.flags = LSK_CAP_IBS_OP | LSK_CAP_IBS_FETCH;
	}
	if (model->cpus.count) {
		model->caps.family = model->cpus.items[0].family;
		model->caps.model = model->cpus.items[0].model;
		model->caps.stepping = model->cpus.items[0].first_stepping;
		model->caps.core_type = model->cpus.items[0].core_type;
	}
}

/* A line that starts with a tab goes on from the one before. */
static void lines_join(char *text)
{
	char *to = text;

	for (const char *from = text; *from; from++) {
		if (from[0] == '\n' && from[1] == '\t') {
			*to++ = ' ';
			from++;
		} else {
			*to++ = *from;
		}
	}
	*to = '\0';
}

static void models_load(void)
{
	LSK_VEC(const char *) base_names = { 0 };
	struct lsk_model *model = NULL;
	char *text = lsk_models_text;

	lines_join(text);
	while (text) {
		char *rest = strsep(&text, "\n");
		const char *keyword = word_take(&rest);

		if (!*keyword || *keyword == '#')
			continue;
		if (strcmp(keyword, "model") == 0) {
			model = lsk_alloc(sizeof(*model));
			model->name = word_take(&rest);
			model->title = rest;
			model->aliases = "";
			lsk_vec_push(&models, model);
			lsk_vec_push(&base_names, NULL);
		} else if (!model ||
			   !line_parse(model, keyword, rest, &base_names.items[models.count - 1])) {
			model_reject(model, keyword);
		}
	}

	for (size_t i = 0; i < base_names.count; i++) {
		const char *name = base_names.items[i];

		models.items[i]->base = name ? model_named(name) : NULL;
		if (name && !models.items[i]->base)
			model_reject(models.items[i], "from");
	}
	lsk_vec_for_each(each, &models)
		base_inherit(*each);
	lsk_vec_free(&base_names);
}

const struct lsk_model *lsk_model_at(size_t index)
{
	pthread_once(&models_once, models_load);
	return index < models.count ? models.items[index] : NULL;
}

bool lsk_model_has_name(const struct lsk_model *model, const char *name)
{
	g_auto(GStrv) aliases = g_strsplit(model->aliases, " ", 0);
	g_autofree char *lower = g_ascii_strdown(name, -1);

	return strcmp(model->name, lower) == 0 ||
	       g_strv_contains((const char *const *)aliases, lower);
}

static bool cpu_matches(const struct lsk_model_cpu *cpu, const struct lsk_cpu_caps *caps)
{
	/* A hybrid design that was sold with P cores alone reports no type. */
	uint32_t type = caps->core_type ? caps->core_type : CORE_TYPE_P;

	if (caps->family != cpu->family || caps->model < cpu->model ||
	    caps->model > cpu->last_model || caps->stepping < cpu->first_stepping ||
	    caps->stepping > cpu->last_stepping)
		return false;
	return !cpu->core_type || cpu->core_type == type ||
	       cpu->core_type == (type & CORE_TYPE_MASK);
}

static bool cpus_match(const lsk_model_cpu_vec *cpus, const struct lsk_cpu_caps *caps)
{
	lsk_vec_for_each(cpu, cpus) {
		if (cpu_matches(cpu, caps))
			return true;
	}
	return false;
}

/* NULL if no file names the CPU. */
static const struct lsk_model *model_find(const struct lsk_cpu_caps *caps, bool among_similar)
{
	const struct lsk_model *model;

	for (size_t i = 0; (model = lsk_model_at(i)); i++) {
		if (cpus_match(among_similar ? &model->similar_cpus : &model->cpus, caps))
			return model;
	}
	return NULL;
}

const struct lsk_model *lsk_model_of_cpu(const struct lsk_cpu_caps *caps)
{
	const struct lsk_model *model = model_find(caps, false);

	if (model && model->caps.vendor == caps->vendor)
		return model;
	if (caps->vendor == LSK_VENDOR_AMD && caps->family >= FAMILY_ZEN)
		return model_named("zen");
	return caps->vendor == LSK_VENDOR_INTEL ? model_named("arch") : NULL;
}

enum lsk_data_source lsk_cpu_data_source(uint32_t family, uint32_t model, bool is_atom)
{
	/* It is asked for each sample. */
	static _Thread_local struct answer {
		uint32_t family, model;
		enum lsk_data_source source;
	} cache[2];
	struct answer *last = &cache[is_atom];

	if (last->family != family || last->model != model) {
		const struct lsk_cpu_caps caps = { .family = family,
						   .model = model,
						   .core_type = is_atom ? CORE_TYPE_E : 0 };
		const struct lsk_model *found = model_find(&caps, false) ?: model_find(&caps, true);

		last->family = family;
		last->model = model;
		last->source = found ? found->data_source : LSK_SOURCE_UNKNOWN;
	}
	return last->source;
}

bool lsk_cpu_has_quirk(uint32_t family, uint32_t model, enum lsk_quirk quirk)
{
	pthread_once(&models_once, models_load);
	return cpus_match(&quirks[quirk],
			  &(struct lsk_cpu_caps){ .family = family, .model = model });
}

bool lsk_cpu_has_adaptive_pebs(uint32_t family, uint32_t model)
{
	const struct lsk_model *known =
		model_find(&(struct lsk_cpu_caps){ .family = family, .model = model }, false);

	if (known)
		return known->caps.pebs_format >= ADAPTIVE_PEBS;
	return family >= FAMILY_CORE &&
	       !lsk_cpu_has_quirk(family, model, LSK_QUIRK_NO_ADAPTIVE_PEBS);
}

const struct lsk_rule *lsk_model_rule(const struct lsk_model *model, enum lsk_rule_kind kind,
				      uint64_t config)
{
	for (; model; model = model->base) {
		lsk_vec_for_each(rule, &model->rules) {
			if (rule->kind == kind && codes_match(rule->codes, config))
				return g_strcmp0(rule->text, WITHDRAWN) == 0 ? NULL : rule;
		}
	}
	return NULL;
}

const struct lsk_entry *lsk_model_entry(const struct lsk_model *model, enum lsk_entry_kind kind,
					const char *name)
{
	for (; model; model = model->base) {
		lsk_vec_for_each(entry, &model->entries) {
			if (entry->kind == kind && strcasecmp(entry->name, name) == 0)
				return strcmp(entry->text, WITHDRAWN) == 0 ? NULL : entry;
		}
	}
	return NULL;
}

static void entries_collect(const struct lsk_model *model, const struct lsk_model *layer,
			    enum lsk_entry_kind kind, lsk_entry_vec *entries)
{
	if (layer->base)
		entries_collect(model, layer->base, kind, entries);
	lsk_vec_for_each(entry, &layer->entries) {
		const struct lsk_entry *latest;

		if (entry->kind != kind)
			continue;
		latest = lsk_model_entry(model, kind, entry->name);
		lsk_vec_for_each(seen, entries) {
			if (*seen == latest)
				latest = NULL;
		}
		if (latest)
			lsk_vec_push(entries, latest);
	}
}

void lsk_model_entries(const struct lsk_model *model, enum lsk_entry_kind kind,
		       lsk_entry_vec *entries)
{
	entries_collect(model, model, kind, entries);
}
