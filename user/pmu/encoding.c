// SPDX-License-Identifier: GPL-2.0
#include "pmu/encoding.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/text.h"

#define CONFIG_FIELDS	0xff10ffa4ffffULL /* What a user may choose of an event select MSR. */
#define CONFIG_CONTROL	0x530000ULL	  /* Mode, interrupt and enable, which are ours. */
#define MAX_ALIAS_DEPTH 8
#define MAX_NAME_LENGTH 127
#define MAX_SUGGESTIONS 3
#define DEFAULT_LATENCY 3
#define UMASK2_SHIFT	40

static const struct field {
	const char *name;
	unsigned int shift;
	unsigned int width;
	bool is_extra;
	uint8_t ibs;
} fields[] = {
	{ "event", 0, 8, false, 0 },
	{ "umask", 8, 8, false, 0 },
	{ "edge", 18, 1, false, 0 },
	{ "any", 21, 1, false, 0 },
	{ "inv", 23, 1, false, 0 },
	{ "cmask", 24, 8, false, 0 },
	{ "eq", 36, 1, false, 0 },
	{ "umask2", UMASK2_SHIFT, 8, false, 0 },
	{ "config1", 0, 64, true, 0 },
	{ "offcore_rsp", 0, 64, true, 0 },
	{ "offmodule_rsp", 0, 64, true, 0 },
	{ "snoop_rsp", 0, 64, true, 0 },
	{ "frontend", 0, 24, true, 0 },
	{ "ldlat", 0, 16, true, 0 },
	{ "cnt_ctl", 19, 1, false, LSK_SLOT_IBS_OP },
	{ "l3missonly", 16, 1, false, LSK_SLOT_IBS_OP },
	{ "ldlat", 0, 16, true, LSK_SLOT_IBS_OP },
	{ "loads", 16, 1, true, LSK_SLOT_IBS_OP },
	{ "stores", 17, 1, true, LSK_SLOT_IBS_OP },
	{ "dram_loads", 18, 1, true, LSK_SLOT_IBS_OP },
	{ "mispredicts", 19, 1, true, LSK_SLOT_IBS_OP },
	{ "rand_en", 57, 1, false, LSK_SLOT_IBS_FETCH },
	{ "l3missonly", 59, 1, false, LSK_SLOT_IBS_FETCH },
};

static uint64_t field_mask(const struct field *field)
{
	return UINT64_MAX >> (64 - field->width);
}

static const struct field *field_find(const char *name, uint8_t ibs)
{
	for (size_t i = 0; i < LSK_ARRAY_SIZE(fields); i++) {
		if (fields[i].ibs == ibs && strcasecmp(fields[i].name, name) == 0)
			return &fields[i];
	}
	return NULL;
}

static int field_set(struct lsk_encoding *encoding, const struct field *field, const char *text)
{
	uint64_t *word = field->is_extra ? &encoding->extra : &encoding->config;
	uint64_t value = 1;

	if ((text || field->width > 1) &&
	    (!text || !lsk_text_to_u64(text, &value) || value > field_mask(field)))
		return lsk_fail(LSK_ERR_USAGE, "%s takes a number up to %#" PRIx64 ", not '%s'",
				field->name, field_mask(field), text ? text : "");
	*word = (*word & ~(field_mask(field) << field->shift)) | value << field->shift;
	return 0;
}

static bool model_is_amd(const struct lsk_model *model)
{
	return model->caps.vendor == LSK_VENDOR_AMD;
}

static int amd_event_set(struct lsk_encoding *encoding, const char *text)
{
	uint64_t value;

	if (!text || !lsk_text_to_u64(text, &value) || value > 0xfff)
		return lsk_fail(LSK_ERR_USAGE, "event takes a number up to 0xfff, not '%s'",
				text ?: "");
	encoding->config &= ~(LSK_CONFIG_AMD_HIGH | 0xff);
	encoding->config |= (value & 0xff) | value >> 8 << 32;
	return 0;
}

static int raw_set(struct lsk_encoding *encoding, const struct lsk_model *model, uint64_t config)
{
	uint64_t legal = CONFIG_FIELDS | (model_is_amd(model) ? LSK_CONFIG_AMD_HIGH : 0);

	if (encoding->ibs) {
		encoding->config = config;
		return 0;
	}
	if (config & ~(legal | CONFIG_CONTROL))
		return lsk_fail(
			LSK_ERR_USAGE,
			"r%" PRIx64
			" has bits outside the event, umask, umask2, edge, any, inv, eq and cmask fields",
			config);
	encoding->config = config & legal;
	return 0;
}

static bool raw_parse(const char *word, uint64_t *config)
{
	const char *digits = word + (strncmp(word, "r0x", 3) == 0 ? 3 : 1);
	size_t length;

	if (word[0] != 'r')
		return false;
	length = strspn(digits, "0123456789abcdefABCDEF");
	*config = strtoull(digits, NULL, 16);
	return length && length <= 16 && !digits[length];
}

static const char *model_pfm(const struct lsk_model *model)
{
	while (model->base && !model->pfm)
		model = model->base;
	return model->pfm && strcmp(model->pfm, "-") != 0 ? model->pfm : NULL;
}

static int terms_parse(struct lsk_encoding *encoding, const struct lsk_model *model,
		       const char *terms, int depth);

static int name_resolve(struct lsk_encoding *encoding, const struct lsk_model *model,
			const char *name, int depth)
{
	const struct lsk_entry *entry = lsk_model_entry(model, LSK_ENTRY_EVENT, name);
	uint64_t config;

	if (entry && depth < MAX_ALIAS_DEPTH)
		return terms_parse(encoding, model, entry->text, depth + 1);
	if (model_is_amd(model) &&
	    (!strcasecmp(name, "ibs_op") || !strcasecmp(name, "ibs_fetch"))) {
		encoding->ibs = strcasecmp(name, "ibs_op") ? LSK_SLOT_IBS_FETCH : LSK_SLOT_IBS_OP;
		return 0;
	}
	if (raw_parse(name, &config))
		return raw_set(encoding, model, config);
	if (model_pfm(model) && lsk_pfm_encode(model_pfm(model), name, &config, &encoding->extra))
		return raw_set(encoding, model, config);
	return lsk_fail(LSK_ERR_UNSUPPORTED, "%s has no event '%s'", model->title, name);
}

static int term_parse(struct lsk_encoding *encoding, const struct lsk_model *model, char *term,
		      int depth)
{
	const char *key = strsep(&term, "=");
	const struct field *field = field_find(key, encoding->ibs);
	uint64_t value;

	if (field == fields && model_is_amd(model))
		return amd_event_set(encoding, term);
	if (field)
		return field_set(encoding, field, term);
	if (!term)
		return name_resolve(encoding, model, key, depth);
	if (strcasecmp(key, "config") == 0 && lsk_text_to_u64(term, &value))
		return raw_set(encoding, model, value);
	if (encoding->ibs)
		return lsk_fail(
			LSK_ERR_USAGE,
			"cannot parse the term '%s=%s'; ibs_op has cnt_ctl, l3missonly, loads, ldlat, stores, dram_loads and mispredicts, and ibs_fetch has rand_en and l3missonly",
			key, term);
	return lsk_fail(
		LSK_ERR_USAGE,
		"cannot parse the term '%s=%s'; there are event, umask, umask2, cmask, inv, eq, edge, "
		"any, offcore_rsp, offmodule_rsp, snoop_rsp, frontend, ldlat, config, config1, period and name",
		key, term);
}

static int terms_parse(struct lsk_encoding *encoding, const struct lsk_model *model,
		       const char *terms, int depth)
{
	g_autofree char *copy = lsk_strdup(terms);
	char *rest = copy;
	int err = 0;

	while (rest && !err)
		err = term_parse(encoding, model, strsep(&rest, ","), depth);
	return err;
}

int lsk_encoding_parse(struct lsk_encoding *encoding, const struct lsk_model *model,
		       const char *terms)
{
	uint64_t code;
	int err;

	*encoding = (struct lsk_encoding){ 0 };
	err = terms_parse(encoding, model, terms, 0);
	if (err || model_is_amd(model))
		return err;

	/* As in perf, event 0 with umask 0x80 + n is byte n of IA32_PERF_METRICS. */
	code = encoding->config & LSK_CONFIG_CODE;
	if (!(code & 0xff) && code >= 0x8000 && code < 0x8000 + (LSK_METRICS_MAX << 8)) {
		encoding->metric = (code >> 8) - 0x80 + 1;
		encoding->config += LSK_CONFIG_FIXED(LSK_FIXED_SLOTS) - code;
	}
	if (!encoding->extra && lsk_model_rule(model, LSK_RULE_LATENCY, encoding->config))
		encoding->extra = DEFAULT_LATENCY;
	return 0;
}

char *lsk_encoding_format(const struct lsk_encoding *encoding)
{
	uint64_t config =
		encoding->metric ? (0x80ULL + encoding->metric - 1) << 8 : encoding->config;
	char text[160];
	int length =
		snprintf(text, sizeof(text), "event=0x%02x,umask=0x%02x",
			 (unsigned int)((config & 0xff) | (config & LSK_CONFIG_AMD_HIGH) >> 24),
			 (unsigned int)config >> 8 & 0xff);

	if (encoding->ibs)
		length = snprintf(text, sizeof(text), "ibs_%s",
				  encoding->ibs == LSK_SLOT_IBS_OP ? "op" : "fetch");
	for (const struct field *field = field_find("edge", 0);
	     field < fields + LSK_ARRAY_SIZE(fields); field++) {
		uint64_t value = (field->is_extra ? encoding->extra : config) >> field->shift &
				 field_mask(field);

		if (value && field->ibs == encoding->ibs && (field->ibs || !field->is_extra))
			length += snprintf(text + length, sizeof(text) - length, ",%s=%" PRIu64,
					   field->name, value);
	}
	if (encoding->extra && !encoding->ibs)
		return lsk_format("%s,config1=%#" PRIx64, text, encoding->extra);
	return lsk_strdup(text);
}

bool lsk_encoding_equal(const struct lsk_encoding *a, const struct lsk_encoding *b)
{
	return a->config == b->config && a->extra == b->extra && a->metric == b->metric &&
	       a->ibs == b->ibs;
}

struct library_name {
	char *name;
	const char *about;
};

typedef LSK_VEC(struct library_name) library_name_vec;

static void library_name_collect(void *context, const char *name, const char *about)
{
	lsk_vec_push((library_name_vec *)context, (struct library_name){ lsk_strdup(name), about });
}

static const char *event_about(const struct lsk_model *model, const library_name_vec *library,
			       const struct lsk_entry *event)
{
	for (int depth = 0; event && depth < MAX_ALIAS_DEPTH; depth++) {
		const struct lsk_entry *about =
			lsk_model_entry(model, LSK_ENTRY_ABOUT, event->name);

		if (about)
			return about->text;
		lsk_vec_for_each(known, library) {
			if (strcasecmp(known->name, event->name) == 0)
				return known->about;
		}
		event = lsk_model_entry(model, LSK_ENTRY_EVENT, event->text);
	}
	return "";
}

void lsk_encoding_visit_names(const struct lsk_model *model, lsk_name_visitor *visit, void *context)
{
	library_name_vec library = { 0 };
	lsk_entry_vec events = { 0 };
	uint64_t config, extra;

	if (model_pfm(model))
		lsk_pfm_visit(model_pfm(model), library_name_collect, &library);
	lsk_model_entries(model, LSK_ENTRY_EVENT, &events);
	lsk_vec_for_each(event, &events)
		visit(context, (*event)->name, event_about(model, &library, *event));

	lsk_vec_for_each(known, &library) {
		/* The library also lists umasks that mean nothing without a second one. */
		if (!lsk_model_entry(model, LSK_ENTRY_EVENT, known->name) &&
		    lsk_pfm_encode(model_pfm(model), known->name, &config, &extra))
			visit(context, known->name, known->about);
		free(known->name);
	}
	lsk_vec_free(&events);
	lsk_vec_free(&library);
}

struct suggestions {
	const char *wanted;
	size_t count;
	struct {
		char *name;
		size_t distance;
	} best[MAX_SUGGESTIONS + 1];
};

static void suggestion_consider(void *context, const char *name, const char *about)
{
	struct suggestions *found = context;
	size_t furthest = 1 + strlen(found->wanted) / 4;
	size_t distance, place;

	(void)about;
	if (strlen(name) > MAX_NAME_LENGTH)
		return;
	distance = lsk_text_distance(found->wanted, name);
	if (distance > furthest && strcasestr(name, found->wanted))
		distance = furthest;
	if (distance > furthest)
		return;

	for (place = found->count; place && found->best[place - 1].distance > distance; place--)
		found->best[place] = found->best[place - 1];
	found->best[place].name = lsk_strdup(name);
	found->best[place].distance = distance;
	if (found->count < MAX_SUGGESTIONS)
		found->count++;
	else
		free(found->best[MAX_SUGGESTIONS].name);
}

char *lsk_encoding_suggest(const struct lsk_model *model, const char *name)
{
	struct suggestions found = { .wanted = name };
	GString *text;

	if (!*name || strlen(name) > MAX_NAME_LENGTH)
		return NULL;
	lsk_encoding_visit_names(model, suggestion_consider, &found);
	text = g_string_new(NULL);
	for (size_t i = 0; i < found.count; i++) {
		if (i)
			g_string_append(text, i + 1 < found.count ? ", " : " or ");
		g_string_append(text, found.best[i].name);
		free(found.best[i].name);
	}
	return g_string_free(text, !found.count);
}
