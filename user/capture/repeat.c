// SPDX-License-Identifier: GPL-2.0
#include "capture/repeat.h"

#include <inttypes.h>

#include "base/json.h"
#include "format/native/layout.h"

#define SHELL_SAFE G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_"

static void word_add(json_t *words, const char *word)
{
	json_array_append_new(words, lsk_json_text(word));
}

/* Frees @value. */
static void pair_add(json_t *words, const char *option, char *value)
{
	word_add(words, option);
	word_add(words, value);
	free(value);
}

static void joined_add(json_t *words, const char *option, const char *value)
{
	g_autofree char *word = lsk_format("%s=%s", option, value);

	word_add(words, word);
}

static char *bits_format(const struct lsk_bits_name *names, uint32_t bits)
{
	GString *list = g_string_new(NULL);

	for (; names->name; names++) {
		if (names->bits && (bits & names->bits) == names->bits) {
			g_string_append_printf(list, "%s%s", list->len ? "," : "", names->name);
			bits &= ~names->bits;
		}
	}
	return g_string_free(list->len ? list : g_string_assign(list, "none"), false);
}

static void ids_spell(json_t *words, const char *option, const lsk_id_vec *ids)
{
	lsk_vec_for_each(id, ids)
		pair_add(words, option, lsk_format("%u", *id));
}

static void number_spell(json_t *words, const char *option, uint64_t number, const char *unit)
{
	if (number)
		pair_add(words, option, lsk_format("%" PRIu64 "%s", number, unit));
}

static void events_spell(json_t *words, const struct lsk_request *request,
			 const struct lsk_plan *plan)
{
	const struct lsk_evlist *list = &plan->events;
	bool one_period = true;

	if (!list->evsels.count) {
		word_add(words, "--no-samples");
		return;
	}
	/* With -e, the samples would carry no counters. */
	if (!plan->carried.is_usual || lsk_request_names_events(request)) {
		lsk_vec_for_each(text, &plan->event_texts)
			pair_add(words, "-e", lsk_strdup(*text));
	}

	lsk_vec_for_each(evsel, &list->evsels)
		one_period &= evsel->is_read || evsel->period == list->evsels.items[0].period;
	number_spell(words, "-c", one_period ? list->evsels.items[0].period : request->period, "");
	number_spell(words, "-F", one_period ? 0 : plan->frequency, "");
}

static void trace_spell(json_t *words, const struct lsk_trace_request *request, uint32_t flags)
{
	g_autofree char *list = bits_format(lsk_trace_names, flags | LSK_TRACE_TIMING_NAMED);

	joined_add(words, "--pt", list);
	lsk_vec_for_each(filter, &request->filters)
		pair_add(words, "--pt-filter", lsk_strdup(*filter));
	number_spell(words, "--pt-buffer", request->bytes >> 20, "M");
}

static void plan_spell(json_t *words, const struct lsk_request *request,
		       const struct lsk_plan *plan)
{
	const struct lsk_config *config = &plan->config;
	bool names_size = config->flags & LSK_CAPTURE_LIVE_STACK ? request->config.snapshot_bytes :
								   config->snapshot_bytes;

	if (request->perfmon)
		pair_add(words, "--perfmon", lsk_strdup(request->perfmon));
	events_spell(words, request, plan);
	if (request->only_mode && (lsk_request_names_events(request) || plan->carried.is_usual))
		word_add(words,
			 request->only_mode == LSK_COUNT_USER ? "--all-user" : "--all-kernel");
	pair_add(words, "--call-graph",
		 names_size ?
			 lsk_format("%s,%u", lsk_plan_call_graph(plan), config->snapshot_bytes) :
			 lsk_strdup(lsk_plan_call_graph(plan)));
	if (config->flags & LSK_CAPTURE_KERNEL_STACK)
		word_add(words, "--kernel-stacks");
	if (config->branches)
		pair_add(words, "-j", bits_format(lsk_branch_names, config->branches));
	if (config->flags & LSK_CAPTURE_MEMORY)
		word_add(words, "-d");
	if (config->flags & LSK_CAPTURE_REGISTERS)
		word_add(words, "-I");
	pair_add(words, "-K", bits_format(lsk_kevent_names, config->kevents));
	if (config->kevents & LSK_KEVENT_STACKS)
		word_add(words, "--off-cpu");
	if (plan->stamp_counters.count)
		joined_add(words, "--stamp-counters", plan->stamp_counters.text);
	if (config->trace.flags)
		trace_spell(words, &request->trace, config->trace.flags);
	number_spell(words, "-m", request->config.ring_bytes >> 10, "K");
	number_spell(words, "--pebs-buffer", config->pebs_bytes >> 10, "K");
	number_spell(words, "--max-rate", config->max_rate, "");
	number_spell(words, "--max-tasks", config->max_tasks, "");
	if (!request->keeps_binaries)
		word_add(words, "-N");
}

static void time_spell(json_t *words, const char *option, uint64_t ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	size_t unit = 0;

	for (; ns % 1000 == 0 && unit + 1 < LSK_ARRAY_SIZE(units); unit++)
		ns /= 1000;
	pair_add(words, option, lsk_format("%" PRIu64 "%s", ns, units[unit]));
}

static void flight_spell(json_t *words, const struct lsk_flight_config *flight)
{
	bool round = flight->max_bytes % (1 << 20) == 0;

	time_spell(words, "--keep-over", flight->over_ns);
	time_spell(words, "--window", flight->window_ns);
	number_spell(words, "--max-size", flight->max_bytes >> (round ? 20 : 0), round ? "M" : "");
}

static void messages_spell(json_t *words, const struct lsk_message_request *messages)
{
	pair_add(words, "--message", lsk_strdup(messages->function));
	lsk_vec_for_each(stages, &messages->stages)
		pair_add(words, "--stage", lsk_strdup(*stages));
	if (messages->id)
		pair_add(words, "--message-id", lsk_strdup(messages->id));
	lsk_vec_for_each(tag, &messages->tags)
		pair_add(words, "--message-tag", lsk_strdup(*tag));
}

static void target_spell(json_t *words, const struct lsk_target *target)
{
	ids_spell(words, "-p", &target->pids);
	ids_spell(words, "-t", &target->tids);
	if (lsk_cpuset_count(&target->cpus))
		pair_add(words, "-C", lsk_cpuset_format(&target->cpus));
	else if (target->all_tasks)
		word_add(words, "-a");
	if (target->no_inherit)
		word_add(words, "--no-inherit");
	if (target->as_root)
		word_add(words, "--as-root");
	number_spell(words, "-D", target->delay_ms, "");
	if (target->starts_disabled)
		pair_add(words, "-D", lsk_strdup("-1"));
	if (target->control)
		pair_add(words, "--control", lsk_strdup(target->control));
	if (target->command)
		word_add(words, "--");
	for (char *const *word = target->command; word && *word; word++)
		word_add(words, *word);
}

json_t *lsk_repeat_words(const struct lsk_request *request, const char *driver,
			 const struct lsk_plan *plan)
{
	json_t *words = json_pack("[s, s]", "lowskid", "record");

	if (driver) {
		pair_add(words, "--driver", lsk_strdup(driver));
		plan_spell(words, request, plan);
	} else {
		word_add(words, "--stamps-only");
	}
	if (lsk_cpuset_count(&request->config.quiet_cpus))
		pair_add(words, "--quiet-cores", lsk_cpuset_format(&request->config.quiet_cpus));
	if (request->messages.function)
		messages_spell(words, &request->messages);
	if (request->flight.over_ns)
		flight_spell(words, &request->flight);
	if (request->path && strcmp(request->path, LSK_FILE_DEFAULT) != 0)
		pair_add(words, "-o", lsk_strdup(request->path));
	target_spell(words, &request->target);
	return words;
}

char *lsk_repeat_line(const json_t *words)
{
	GString *line = g_string_new(NULL);
	const json_t *item;
	size_t i;

	json_array_foreach(words, i, item) {
		const char *word = json_string_value(item);
		bool is_safe = *word && !word[strspn(word, SHELL_SAFE)];
		g_autofree char *quoted = is_safe ? NULL : g_shell_quote(word);

		g_string_append_printf(line, "%s%s", i ? " " : "", quoted ?: word);
	}
	return g_string_free(line, false);
}
