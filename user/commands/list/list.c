// SPDX-License-Identifier: GPL-2.0
#include "commands/list/list.h"

#include <fnmatch.h>
#include <string.h>

#include "pmu/evlist.h"
#include "pmu/software.h"

struct search {
	const char *pattern;
	const struct lsk_core *core;
	lsk_listed_vec found;
};

static bool event_matches(const char *pattern, const char *name, const char *about)
{
	return strcasestr(name, pattern) || strcasestr(about, pattern) ||
	       fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

static void software_consider(lsk_listed_vec *events, const char *pattern, const char *name,
			      const char *kind, const char *about)
{
	if (event_matches(pattern, name, about))
		lsk_vec_push(events, (struct lsk_listed_event){ .core = "",
								.name = lsk_strdup(name),
								.terms = lsk_strdup(kind),
								.about = about });
}

/* There are thousands of tracepoints, so they are listed only for a pattern with a colon. */
void lsk_events_list_software(lsk_listed_vec *events, const char *pattern)
{
	g_auto(GStrv) tracepoints = strchr(pattern, ':') ? lsk_tracepoints_match("*:*") : NULL;

	for (const struct lsk_software_event *event = lsk_software_events; event->name; event++)
		software_consider(events, pattern, event->name, "software", event->about);
	for (char **name = tracepoints; name && *name; name++)
		software_consider(events, pattern, *name, "tracepoint", "");
}

/* An event that no counter of the core can take is left out. */
static void event_consider(void *context, const char *name, const char *about)
{
	struct search *search = context;
	struct lsk_evlist list = { .cores = { .kinds = { *search->core }, .count = 1 } };
	g_autofree char *text = lsk_format("cpu/%s/", name);

	if (!event_matches(search->pattern, name, about))
		return;
	if (lsk_evlist_parse(&list, text) == 0) {
		struct lsk_listed_event event = {
			.core = search->core->label,
			.name = lsk_strdup(name),
			.terms = lsk_encoding_format(&list.evsels.items[0].demands[0].encoding),
			.about = about,
		};

		lsk_vec_push(&search->found, event);
	}
	lsk_evlist_free(&list);
}

static int events_compare(const void *left, const void *right)
{
	const struct lsk_listed_event *a = left, *b = right;

	return strcasecmp(a->name, b->name);
}

int lsk_events_list(lsk_listed_vec *events, const struct lsk_cores *cores, const char *pattern)
{
	const struct lsk_model *model = cores->kinds[0].model;
	g_autofree char *near = NULL;

	for (size_t i = 0; i < cores->count; i++) {
		struct search search = { pattern, .core = &cores->kinds[i] };

		lsk_encoding_visit_names(search.core->model, event_consider, &search);
		lsk_vec_sort(&search.found, events_compare);
		lsk_vec_for_each(event, &search.found)
			lsk_vec_push(events, *event);
		lsk_vec_free(&search.found);
	}
	if (events->count)
		return 0;
	if (strchr(pattern, ':') && lsk_tracefs_check())
		return LSK_ERR_UNSUPPORTED;
	near = lsk_encoding_suggest(model, pattern);
	if (near)
		return lsk_fail(LSK_ERR_DATA, "no event of %s matches '%s'; did you mean %s?",
				model->title, pattern, near);
	return lsk_fail(LSK_ERR_DATA, "no event of %s matches '%s'", model->title, pattern);
}

void lsk_listed_events_free(lsk_listed_vec *events)
{
	lsk_vec_for_each(event, events) {
		free(event->name);
		free(event->terms);
	}
	lsk_vec_free(events);
}
