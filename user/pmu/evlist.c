// SPDX-License-Identifier: GPL-2.0
#include "pmu/evlist.h"

#include <fnmatch.h>
#include <string.h>

#include <linux/perf_event.h>

#include "base/text.h"
#include "pmu/software.h"

#define MOST_PRECISE	     3
#define LEAST_PERIOD	     2
#define LEAST_TIMER_PERIOD   (1000000000 / LSK_MAX_RATE)
#define MAX_PERIOD	     ((1ULL << 47) - 1)
#define MAX_ARCH_PEBS_PERIOD ((1ULL << 31) - 1)
#define LEAST_PDIST_PERIOD   128
#define CODE_CYCLES	     0x003c
#define CODE_REF_CYCLES	     0x013c
#define CODE_AMD_CYCLES	     0x0076
#define UMASK_SECOND_SNOOP   0x0200
#define EVENT_AMD_FLOPS	     0x003
#define IBS_PERIOD_STEP	     16
#define IBS_LEAST_PERIOD     144
#define IBS_MOST_OPS	     0x7fffff0
#define IBS_MOST_FETCHES     0xffff0
#define PERF_MODIFIERS	     "ukhIGHpPSDWeb"
#define FIXED_COUNTERS	     7

/* One event's text, taken apart. */
struct request {
	const char *pmu; /* "cpu", "cpu_core" or "cpu_atom" */
	char *terms;
	bool best_precision;
	bool names_modes;
};

static int modifiers_parse(struct lsk_evsel *evsel, struct request *request, const char *text)
{
	for (; *text; text++) {
		if (*text == 'u')
			evsel->flags |= LSK_COUNT_USER;
		else if (*text == 'k')
			evsel->flags |= LSK_COUNT_KERNEL;
		else if (*text == 'P')
			request->best_precision = true;
		else if (*text == 'p' && evsel->precise < MOST_PRECISE)
			evsel->precise++;
		else if (*text == 'S')
			return lsk_fail(
				LSK_ERR_USAGE,
				"'%s' has :S, which goes after a group, as in {cycles,instructions}:S",
				evsel->name);
		else if (*text != ':')
			return lsk_fail(
				LSK_ERR_USAGE,
				"'%s' has an unknown modifier; the modifiers are :u, :k, :p, :pp, :ppp and :P",
				evsel->name);
	}
	return 0;
}

/* Takes out the terms that are no part of the encoding. */
static int terms_extract(struct lsk_evsel *evsel, char *terms)
{
	g_autofree char *copy = lsk_strdup(terms);
	char *end = terms;
	int err = 0;

	*end = '\0';
	for (char *rest = copy; rest && !err;) {
		const char *term = strsep(&rest, ",");

		if (strncmp(term, "name=", 5) == 0 && term[5]) {
			free(evsel->name);
			evsel->name = lsk_strdup(term + 5);
		} else if (strncmp(term, "period=", 7) == 0) {
			if (!lsk_text_to_u64(term + 7, &evsel->period) || !evsel->period)
				err = lsk_fail(LSK_ERR_USAGE, "'%s' needs a number above 0", term);
		} else if (*term) {
			end = stpcpy(stpcpy(end, end == terms ? "" : ","), term);
		}
	}
	if (!err && end == terms)
		return lsk_fail(LSK_ERR_USAGE, "'%s' names no event", evsel->name);
	return err;
}

/* NAME[:MODIFIERS], PMU/TERMS/[MODIFIERS] or NAME/TERMS/[MODIFIERS]. It cuts up @text. */
static int request_parse(struct request *request, struct lsk_evsel *evsel, char *text)
{
	char *open = strchr(text, '/');
	char *modifiers = open ? strchr(open + 1, '/') : strchrnul(text, ':');
	int err;

	*request = (struct request){ .pmu = "cpu", .terms = text };
	if (!modifiers)
		return lsk_fail(LSK_ERR_USAGE, "'%s' lacks its closing slash", evsel->name);
	if (*modifiers)
		*modifiers++ = '\0';
	if (open) {
		*open = '\0';
		if (!strcmp(text, "cpu") || !strcmp(text, "cpu_core") || !strcmp(text, "cpu_atom"))
			*request = (struct request){ .pmu = text, .terms = open + 1 };
		else
			*open = ',';
	}
	err = modifiers_parse(evsel, request, modifiers);
	request->names_modes = evsel->flags;
	if (!request->names_modes)
		evsel->flags |= LSK_COUNT_USER | LSK_COUNT_KERNEL;
	return err ? err : terms_extract(evsel, request->terms);
}

static uint64_t counting_slots(const struct lsk_core *core, uint64_t config)
{
	const struct lsk_rule *limit = lsk_model_rule(core->model, LSK_RULE_LIMIT, config);
	const struct lsk_rule *also = lsk_model_rule(core->model, LSK_RULE_ALSO, config);
	uint64_t slots = limit ? limit->slots : LSK_SLOTS_GENERAL;

	for (int n = 0; n < FIXED_COUNTERS; n++) {
		if (config == LSK_CONFIG_FIXED(n))
			return LSK_SLOT_BIT(LSK_SLOT_FIXED + n) & lsk_core_slots(core);
	}
	if (!(config & 0xff))
		return 0;
	/* A fixed counter has no field to take a threshold or an edge. */
	if (also && !(config & ~LSK_CONFIG_CODE))
		slots |= also->slots;
	return slots & lsk_core_slots(core);
}

static void period_limit(struct lsk_evsel *evsel, const struct lsk_rule *rule)
{
	if (!rule)
		return;
	evsel->least_period = LSK_MAX(evsel->least_period, rule->numbers[0]);
	evsel->period_multiple = LSK_MAX(evsel->period_multiple, rule->numbers[1]);
}

/* The counters that can sample at @level, as far as the driver tells. */
static uint64_t precise_slots(const struct lsk_cpu_caps *caps, unsigned int level)
{
	uint64_t pebs = caps->pebs_general | (uint64_t)caps->pebs_fixed << LSK_SLOT_FIXED;
	uint64_t pdist = caps->pdist_general | (uint64_t)caps->pdist_fixed << LSK_SLOT_FIXED;
	uint64_t slots = pebs ?: UINT64_MAX;

	if (!caps->pebs_format)
		return 0;
	if (caps->flags & LSK_CAP_PEBS_BASIC)
		slots &= LSK_SLOTS_GENERAL;
	return pdist && level == MOST_PRECISE ? slots & pdist : slots;
}

/* Narrows a demand to what samples it at @level. Its slots end up empty if nothing does. */
static void demand_make_precise(struct lsk_demand *demand, const struct lsk_core *core,
				unsigned int level)
{
	const struct lsk_model *model = core->model;
	uint64_t *config = &demand->encoding.config;
	const struct lsk_rule *rule;

	rule = lsk_model_rule(model, level == MOST_PRECISE ? LSK_RULE_AS_PPP : LSK_RULE_AS_P,
			      *config);
	if (rule && !(*config & ~LSK_CONFIG_CODE))
		*config = rule->numbers[0];

	rule = lsk_model_rule(model, LSK_RULE_PRECISE, *config);
	demand->slots = counting_slots(core, *config) & precise_slots(&core->caps, level);
	/* Architectural PEBS takes every event, so it needs no rule. */
	if (rule)
		demand->slots &= rule->slots;
	else if (core->caps.pebs_format != LSK_PEBS_FORMAT_ARCH)
		demand->slots = 0;
	if (demand->encoding.metric || (*config & LSK_CONFIG_ANY))
		demand->slots = 0;

	rule = lsk_model_rule(model, LSK_RULE_PDIR, *config);
	if (rule && level == MOST_PRECISE)
		demand->slots &= rule->slots;

	rule = lsk_model_rule(model, LSK_RULE_AUX, *config);
	demand->aux_config = rule ? rule->numbers[0] : 0;
}

static int precision_refuse(const struct lsk_evsel *evsel, const struct lsk_core *core,
			    struct lsk_demand plain)
{
	if (!core->caps.pebs_format)
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"'%s' needs PEBS, which lowskid cannot use on this machine; leave out the p's",
			evsel->name);
	demand_make_precise(&plain, core, MOST_PRECISE - 1);
	if (plain.slots)
		return lsk_fail(LSK_ERR_UNSUPPORTED,
				"%s cannot count '%s' on the counter that :ppp needs; use :pp",
				core->model->title, evsel->name);
	return lsk_fail(LSK_ERR_UNSUPPORTED, "%s cannot sample '%s' precisely; leave out the p's",
			core->model->title, evsel->name);
}

static enum lsk_extra_msr msr_of_config(const struct lsk_model *model, uint64_t config)
{
	if (lsk_model_rule(model, LSK_RULE_OFFCORE, config))
		return LSK_EXTRA_OFFCORE;
	if (lsk_model_rule(model, LSK_RULE_OFF_MODULE, config))
		return LSK_EXTRA_OFF_MODULE;
	if (lsk_model_rule(model, LSK_RULE_SNOOP, config))
		return config & UMASK_SECOND_SNOOP ? LSK_EXTRA_SECOND_SNOOP : LSK_EXTRA_FIRST_SNOOP;
	if (lsk_model_rule(model, LSK_RULE_FRONTEND, config))
		return LSK_EXTRA_FRONTEND;
	if (lsk_model_rule(model, LSK_RULE_LATENCY, config))
		return LSK_EXTRA_LATENCY;
	return LSK_EXTRA_NONE;
}

static int ibs_demand_init(struct lsk_demand *demand, struct lsk_evsel *evsel,
			   const struct lsk_core *core, const struct lsk_encoding *encoding)
{
	bool op = encoding->ibs == LSK_SLOT_IBS_OP;

	if (!(core->caps.flags & (op ? LSK_CAP_IBS_OP : LSK_CAP_IBS_FETCH)))
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"'%s' needs IBS, which the firmware or a hypervisor hides here; sample cycles without p's",
			evsel->name);
	*demand =
		(struct lsk_demand){ .slots = LSK_SLOT_BIT(encoding->ibs), .encoding = *encoding };
	evsel->precise = LSK_MAX(evsel->precise, 1);
	/* Ops and fetches come about as often as cycles. */
	evsel->is_cycles = true;
	evsel->least_period = IBS_LEAST_PERIOD;
	evsel->most_period = op ? IBS_MOST_OPS : IBS_MOST_FETCHES;
	evsel->period_multiple = IBS_PERIOD_STEP;
	return 0;
}

/* No counter is precise on AMD. */
static int ibs_substitute(struct lsk_demand *demand, struct lsk_evsel *evsel,
			  const struct lsk_core *core, uint64_t config)
{
	const struct lsk_rule *same = lsk_model_rule(core->model, LSK_RULE_AS_IBS, config);
	struct lsk_encoding encoding;

	if (!same || (config & ~LSK_CONFIG_CODE))
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"%s cannot sample '%s' precisely; IBS gives the same answer with -e %s, or leave out the p's",
			core->model->title, evsel->name,
			lsk_model_rule(core->model, LSK_RULE_NEAR_IBS, config)->text);
	if (lsk_encoding_parse(&encoding, core->model, same->text))
		return LSK_ERR_UNSUPPORTED;
	return ibs_demand_init(demand, evsel, core, &encoding);
}

static int demand_init(struct lsk_demand *demand, struct lsk_evsel *evsel,
		       const struct lsk_core *core, const struct lsk_encoding *encoding)
{
	bool amd = core->caps.vendor == LSK_VENDOR_AMD;
	uint64_t config = encoding->config;
	struct lsk_demand plain = {
		.slots = counting_slots(core, config),
		.encoding = *encoding,
		.msr = msr_of_config(core->model, config),
		.follows_msr = lsk_model_rule(core->model, LSK_RULE_OWN_COUNTER, config),
		.paired = amd && (config & (LSK_CONFIG_AMD_HIGH | 0xff)) == EVENT_AMD_FLOPS,
	};

	if (encoding->ibs)
		return ibs_demand_init(demand, evsel, core, encoding);
	if (amd && evsel->precise)
		return ibs_substitute(demand, evsel, core, config);
	if (!plain.slots || encoding->metric > core->caps.metrics)
		return lsk_fail(LSK_ERR_UNSUPPORTED, "this %s has no counter for '%s'",
				core->model->title, evsel->name);
	if (encoding->extra && !plain.msr)
		return lsk_fail(LSK_ERR_UNSUPPORTED,
				"'%s' sets an extra register, which that event does not have on %s",
				evsel->name, core->model->title);

	*demand = plain;
	if (evsel->precise)
		demand_make_precise(demand, core, evsel->precise);
	if (!demand->slots)
		return precision_refuse(evsel, core, plain);

	evsel->is_cycles = config == CODE_CYCLES || config == CODE_REF_CYCLES ||
			   config == LSK_CONFIG_FIXED(1) || config == LSK_CONFIG_FIXED(2);
	if (amd)
		evsel->is_cycles = config == CODE_AMD_CYCLES;
	config = demand->encoding.config;
	period_limit(evsel, lsk_model_rule(core->model, LSK_RULE_PERIOD, config));
	if (evsel->precise == MOST_PRECISE)
		period_limit(evsel, lsk_model_rule(core->model, LSK_RULE_PDIR_PERIOD, config));
	if (evsel->precise && core->caps.pebs_format == LSK_PEBS_FORMAT_ARCH) {
		/* The reload value is a signed 32-bit field. */
		evsel->most_period = MAX_ARCH_PEBS_PERIOD;
		if (evsel->precise == MOST_PRECISE)
			evsel->least_period = LSK_MAX(evsel->least_period, LEAST_PDIST_PERIOD);
	}
	return 0;
}

static int name_refuse(const struct lsk_cores *cores, const char *terms)
{
	const struct lsk_model *model = cores->kinds[0].model;
	char *name = strndupa(terms, LSK_MIN(strcspn(terms, ","), 256));
	g_autofree char *near = NULL;

	for (size_t i = 0; i < cores->count && !near; i++)
		near = lsk_encoding_suggest(cores->kinds[i].model, name);
	if (near)
		lsk_error_set("%s; did you mean %s?", lsk_error_message(), near);
	else if (!model->base)
		lsk_error_set(
			"%s: lowskid does not know this model, so give a raw code such as r20d1, or the vendor's list with --perfmon",
			lsk_error_message());
	else
		lsk_error_set(
			"%s; 'lowskid list' has the names, and --perfmon adds a vendor's list",
			lsk_error_message());
	return LSK_ERR_USAGE;
}

static bool core_is_meant(const struct lsk_core *core, const char *pmu)
{
	if (strcmp(pmu, "cpu") == 0)
		return true;
	return (strchr(core->label, 'E') != NULL) == (strcmp(pmu, "cpu_atom") == 0);
}

/* On a hybrid part, an event counts on each kind of core that has one of that name. */
static int evsel_resolve(struct lsk_evsel *evsel, const struct lsk_cores *cores,
			 const struct request *request)
{
	bool meant = false, found = false;

	evsel->least_period = LEAST_PERIOD;
	evsel->most_period = MAX_PERIOD;
	evsel->period_multiple = 1;
	memset(evsel->demands, 0, sizeof(evsel->demands));
	for (size_t i = 0; i < cores->count; i++) {
		const struct lsk_core *core = &cores->kinds[i];
		struct lsk_encoding encoding;
		int err;

		if (!core_is_meant(core, request->pmu))
			continue;
		meant = true;
		err = lsk_encoding_parse(&encoding, core->model, request->terms);
		if (err == LSK_ERR_UNSUPPORTED)
			continue;
		if (!err)
			err = demand_init(&evsel->demands[i], evsel, core, &encoding);
		if (err)
			return err;
		found = true;
	}
	if (!meant)
		return lsk_fail(LSK_ERR_UNSUPPORTED,
				"none of the measured CPUs is a %s; use cpu/.../", request->pmu);
	return found ? 0 : name_refuse(cores, request->terms);
}

static bool name_is_event(const struct lsk_model *model, const char *name)
{
	struct lsk_encoding encoding;

	return lsk_software_event_find(name) ||
	       (model && !lsk_encoding_parse(&encoding, model, name));
}

/* SUBSYSTEM:NAME, where that is neither an event with modifiers nor libpfm4's EVENT:UMASK. */
static bool text_is_tracepoint(const struct lsk_model *model, const char *text)
{
	g_autofree char *name = g_strndup(text, strcspn(text, "/"));
	g_auto(GStrv) parts = g_strsplit(name, ":", 3);
	g_autofree char *dotted = NULL;

	if (g_strv_length(parts) < 2 || !parts[1][strspn(parts[1], PERF_MODIFIERS)])
		return false;
	dotted = lsk_format("%s.%s", parts[0], parts[1]);
	return (strlen(parts[1]) > 2 || strchr(parts[1], '*')) && !name_is_event(model, parts[0]) &&
	       !name_is_event(model, dotted);
}

static int software_init(struct lsk_evsel *evsel, const struct request *request, uint32_t type)
{
	evsel->is_software = true;
	evsel->software_type = type;
	evsel->least_period = evsel->is_timer ? LEAST_TIMER_PERIOD : 1;
	evsel->most_period = MAX_PERIOD;
	evsel->period_multiple = 1;
	if (evsel->precise)
		return lsk_fail(LSK_ERR_USAGE, "%s is %s and cannot be precise", request->terms,
				evsel->is_timer ? "a timer" : "no event of the PMU");
	return 0;
}

static int tracepoint_init(struct lsk_evsel *evsel, char *text)
{
	char *colon = strchr(text, ':');
	struct request request;
	int err;

	/* Only a second colon begins the modifiers. */
	*colon = '.';
	err = request_parse(&request, evsel, text);
	if (err)
		return err;
	*colon = ':';
	err = software_init(evsel, &request, PERF_TYPE_TRACEPOINT);
	return err ? err : lsk_tracepoint_id(request.terms, &evsel->software_config);
}

/* As perf does for a user who may not see the kernel, and the name then says so. */
static void modes_restrict(struct lsk_evsel *evsel, const struct lsk_cores *cores,
			   const struct request *request)
{
	g_autofree char *name = NULL;

	if (request->names_modes || !cores->kinds[0].caps.user_only)
		return;
	name = evsel->name;
	evsel->name = lsk_format("%s%su", name, strpbrk(name, ":/") ? "" : ":");
	evsel->flags &= ~LSK_COUNT_KERNEL;
}

static int evsel_init(struct lsk_evsel *evsel, const struct lsk_evlist *list, char *text)
{
	const struct lsk_cores *cores = &list->cores;
	const struct lsk_software_event *software;
	struct request request;
	int err;

	if (text_is_tracepoint(cores->kinds[0].model, text))
		return tracepoint_init(evsel, text);
	err = request_parse(&request, evsel, text);
	if (err)
		return err;
	software = lsk_software_event_find(request.terms);
	/* A clock counts both modes, whichever it is given. The kernel's own events would stay 0. */
	if (software && software->is_clock && list->only_counts)
		evsel->flags = LSK_COUNT_USER;
	else if (!software || !software->in_kernel)
		modes_restrict(evsel, cores, &request);
	if (software) {
		evsel->is_timer = software->is_clock;
		evsel->software_config = software->config;
		return software_init(evsel, &request, PERF_TYPE_SOFTWARE);
	}
	if (strcmp(request.terms, "duration_time") == 0)
		return lsk_fail(
			LSK_ERR_USAGE,
			"'duration_time' is no event here: 'lowskid stat' always gives the elapsed time");
	if (!lsk_cores_have_pmu(cores))
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"'%s' needs a PMU, and this machine has none that lowskid can use; software events such as cpu-clock work without, and 'lowskid doctor' says more",
			evsel->name);

	if (request.best_precision)
		evsel->precise = MOST_PRECISE;
	while ((err = evsel_resolve(evsel, cores, &request)) == LSK_ERR_UNSUPPORTED &&
	       request.best_precision && evsel->precise)
		evsel->precise--;
	if (evsel->precise)
		evsel->flags |= LSK_COUNT_PRECISE;
	return err;
}

size_t lsk_event_text_length(const char *text)
{
	bool in_terms = false;
	size_t length;

	for (length = 0; text[length] && (in_terms || !strchr(",{}", text[length])); length++)
		in_terms ^= text[length] == '/';
	return length;
}

static int evlist_add_one(struct lsk_evlist *list, const char *name, const char *modifiers)
{
	struct lsk_evsel evsel = { .group = list->groups };
	g_autofree char *copy = NULL;
	int err;

	if (list->evsels.count >= LSK_MAX_EVSELS)
		return lsk_fail(LSK_ERR_USAGE, "there can be %d events at most", LSK_MAX_EVSELS);
	evsel.name = lsk_format("%s%s", name, modifiers);
	copy = lsk_strdup(evsel.name);
	err = evsel_init(&evsel, list, copy);
	if (err)
		free(evsel.name);
	else
		lsk_vec_push(&list->evsels, evsel);
	return err;
}

struct matching {
	char *pattern;
	GPtrArray *names;
	const char *modifiers;
};

static void name_match(void *context, const char *name, const char *about)
{
	struct matching *matching = context;
	char *whole;

	(void)about;
	if (fnmatch(matching->pattern, name, FNM_CASEFOLD))
		return;
	whole = lsk_format("%s%s", name, matching->modifiers);
	if (g_ptr_array_find_with_equal_func(matching->names, whole, g_str_equal, NULL))
		free(whole);
	else
		g_ptr_array_add(matching->names, whole);
}

/* The software events and the cores' that a name with a wildcard stands for, for g_strfreev(). */
static char **names_match(const struct lsk_cores *cores, const char *text)
{
	size_t length = strcspn(text, ":");
	struct matching matching = { g_strndup(text, length), g_ptr_array_new(), text + length };

	for (const struct lsk_software_event *event = lsk_software_events; event->name; event++)
		name_match(&matching, event->name, NULL);
	for (size_t i = 0; i < cores->count && cores->kinds[i].model; i++)
		lsk_encoding_visit_names(cores->kinds[i].model, name_match, &matching);
	g_free(matching.pattern);
	g_ptr_array_add(matching.names, NULL);
	return (char **)g_ptr_array_free(matching.names, false);
}

/* Adds the event at *@text, with its group's @modifiers, and moves past it. */
static int evlist_add(struct lsk_evlist *list, const char **text, const char *modifiers)
{
	const char *start = *text + strspn(*text, " ");
	g_autofree char *name = g_strndup(start, lsk_event_text_length(start));
	bool is_tracepoint = text_is_tracepoint(list->cores.kinds[0].model, name);
	g_auto(GStrv) matches = is_tracepoint ? lsk_tracepoints_match(name) : NULL;
	int err = 0;

	*text = start + strlen(name);
	if (!*name)
		return lsk_fail(LSK_ERR_USAGE, "an event is missing from the list");
	if (!is_tracepoint && !strchr(name, '/') && strpbrk(name, "*?")) {
		matches = names_match(&list->cores, name);
		if (!*matches)
			return lsk_fail(LSK_ERR_USAGE,
					"no event matches '%s'; 'lowskid list' has them", name);
	}
	if (*modifiers && !is_tracepoint && (g_str_has_suffix(name, "/") || strchr(name, ':')))
		modifiers++;
	if (!matches || !*matches)
		return evlist_add_one(list, name, modifiers);
	for (char **match = matches; *match && !err; match++)
		err = evlist_add_one(list, *match, modifiers);
	return err;
}

/* A group's ":MODIFIERS" without the letters in @dropped, or "" if none is left. */
static char *modifiers_without(const char *modifiers, const char *dropped)
{
	GString *kept = g_string_new(NULL);

	for (const char *letter = modifiers; *letter; letter++) {
		if (!strchr(dropped, *letter))
			g_string_append_c(kept, *letter);
	}
	if (strcmp(kept->str, ":") == 0)
		g_string_truncate(kept, 0);
	return g_string_free(kept, false);
}

static int evlist_add_members(struct lsk_evlist *list, const char **text, const char *modifiers)
{
	/* Where nothing samples, :S asks for no more than any group gives. */
	bool leader_reads = strchr(modifiers, 'S') && !list->only_counts;
	g_autofree char *for_leader = modifiers_without(modifiers, "S");
	g_autofree char *for_others = modifiers_without(modifiers, leader_reads ? "SpP" : "S");
	size_t leader = list->evsels.count;
	int err;

	do {
		++*text;
		err = evlist_add(list, text,
				 list->evsels.count == leader ? for_leader : for_others);
	} while (!err && **text == ',');
	for (size_t i = leader + 1; i < list->evsels.count; i++)
		list->evsels.items[i].is_read = leader_reads;
	return err;
}

static int evlist_add_group(struct lsk_evlist *list, const char **text)
{
	const char *close = strchr(*text, '}');
	g_autofree char *modifiers = NULL;
	int err;

	if (!close)
		return lsk_fail(LSK_ERR_USAGE, "the group '%s' lacks its closing brace", *text);
	modifiers = g_strndup(close + 1, close[1] == ':' ? strcspn(close + 1, ",") : 0);
	err = evlist_add_members(list, text, modifiers);
	if (!err && *text == close)
		*text += 1 + strlen(modifiers);
	return err;
}

int lsk_evlist_parse(struct lsk_evlist *list, const char *text)
{
	size_t before = list->evsels.count;
	int err;

	do {
		bool is_group = *text == '{';
		size_t first = list->evsels.count;

		err = is_group ? evlist_add_group(list, &text) : evlist_add(list, &text, "");
		/* The events of a wildcard need not count at the same times. */
		for (size_t i = first + 1; !is_group && i < list->evsels.count; i++)
			list->evsels.items[i].group = ++list->groups;
		list->groups++;
		if (!err && *text && *text != ',')
			err = lsk_fail(LSK_ERR_USAGE, "cannot parse the event list from '%s' on",
				       text);
	} while (!err && *text++);
	if (err)
		lsk_evlist_truncate(list, before);
	return err;
}

int lsk_evlist_add_encoding(struct lsk_evlist *list, const char *name,
			    const struct lsk_encoding *encoding, size_t core, const char *modes)
{
	struct lsk_evsel evsel = {
		.name = lsk_strdup(name),
		.group = list->groups++,
		.flags = (*modes != 'k' ? LSK_COUNT_USER : 0) |
			 (*modes != 'u' ? LSK_COUNT_KERNEL : 0),
	};
	int err = demand_init(&evsel.demands[core], &evsel, &list->cores.kinds[core], encoding);

	if (err)
		free(evsel.name);
	else
		lsk_vec_push(&list->evsels, evsel);
	return err;
}

void lsk_evlist_truncate(struct lsk_evlist *list, size_t count)
{
	while (list->evsels.count > count)
		free(list->evsels.items[--list->evsels.count].name);
}

void lsk_evlist_free(struct lsk_evlist *list)
{
	lsk_evlist_truncate(list, 0);
	lsk_vec_free(&list->evsels);
}

char *lsk_evlist_default_sampling(const struct lsk_cores *cores, const char *mode)
{
	static const char *const precisions[] = { "ppp", "pp", "" };

	for (size_t i = 0; i < LSK_ARRAY_SIZE(precisions); i++) {
		char *name = lsk_format("cycles%s%s%s", *mode || *precisions[i] ? ":" : "", mode,
					precisions[i]);
		struct lsk_evlist list = { .cores = *cores };
		int err = lsk_evlist_parse(&list, name);

		lsk_evlist_free(&list);
		if (!err && !(*precisions[i] && cores->kinds[0].caps.few_precise_events))
			return name;
		free(name);
	}
	return lsk_format("cpu-clock%s%s", *mode ? ":" : "", mode);
}

bool lsk_evsel_has_metric(const struct lsk_evsel *evsel)
{
	for (size_t core = 0; core < LSK_MAX_CORE_KINDS; core++) {
		if (evsel->demands[core].encoding.metric)
			return true;
	}
	return false;
}

uint64_t lsk_evsel_rate(const struct lsk_evsel *evsel, uint32_t tsc_khz)
{
	if (evsel->is_timer)
		return 1000000000;
	return evsel->is_cycles ? tsc_khz * 1000ULL : 0;
}

static bool is_prime(uint64_t number)
{
	for (uint64_t divisor = 2; divisor * divisor <= number; divisor += divisor == 2 ? 1 : 2) {
		if (number % divisor == 0)
			return false;
	}
	return number >= 2;
}

uint64_t lsk_evsel_prime_period(const struct lsk_evsel *evsel, uint64_t wanted)
{
	/* There is room for a prime between this and the longest. */
	uint64_t most = evsel->most_period - evsel->most_period / 64;
	uint64_t least = LSK_MIN(LSK_MAX(wanted, evsel->least_period), most);
	uint64_t factor = (least + evsel->period_multiple - 1) / evsel->period_multiple;

	while (!is_prime(factor))
		factor++;
	return factor * evsel->period_multiple;
}
