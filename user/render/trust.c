// SPDX-License-Identifier: GPL-2.0
#include "render/trust.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "render/prose.h"

/* The kernel divides CPU time into user and system time by its ticks. */
#define LEAST_SECONDS	    0.1
#define MUCH_MISSED_PERCENT 20

struct note {
	const char *topic;
	char *text;
	bool is_warning;
};

struct notes {
	LSK_VEC(struct note) all;
};

LSK_PRINTF(4)
static void note_add(struct notes *notes, const char *topic, bool is_warning, const char *format,
		     ...)
{
	g_autofree char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	lsk_vec_push(&notes->all, (struct note){ topic, lsk_text_clean(text), is_warning });
}

static void notes_free(struct notes *notes)
{
	lsk_vec_for_each(note, &notes->all)
		free(note->text);
	lsk_vec_free(&notes->all);
}

struct share {
	char text[LSK_NUMBER_MAX];
};

/* Never 0.0% or 100.0% unless it is exactly that. */
static struct share share_of(uint64_t samples, uint64_t all)
{
	double percent = 100.0 * samples / all;
	struct share result;

	if (samples && percent < 0.1)
		return (struct share){ "under 0.1%" };
	if (samples < all && percent > 99.9)
		return (struct share){ "over 99.9%" };
	snprintf(result.text, sizeof(result.text), "%.1f%%", percent);
	return result;
}

static struct share share(const struct lsk_profile *profile, uint64_t samples)
{
	return share_of(samples, profile->samples);
}

static uint64_t samples_taken_out(const struct lsk_filter *filter)
{
	return filter ? filter->samples[LSK_LEFT_OUT] + filter->samples[LSK_HIDDEN] : 0;
}

static void filter_note(struct notes *notes, const struct lsk_filter *filter)
{
	uint64_t kept = filter->samples[LSK_KEPT], hidden = filter->samples[LSK_HIDDEN];
	uint64_t all = kept + samples_taken_out(filter);
	char numbers[2][LSK_NUMBER_MAX];

	if (!all)
		return;
	/* The command applied it to its rows, and not to the samples. */
	if (filter->own_code && kept == all) {
		note_add(notes, "Filter", false, "%s", filter->text);
		return;
	}
	note_add(notes, "Filter", false, "%s keeps %s of %s samples", filter->text,
		 lsk_count_format(numbers[0], kept), lsk_count_format(numbers[1], all));
	if (hidden)
		note_add(notes, "Hidden", false,
			 "%s samples are hidden as waiting, which is %s%s; shares are of the rest",
			 lsk_count_format(numbers[0], hidden), share_of(hidden, kept + hidden).text,
			 kept + hidden < all ? " of those that the other filters keep" : "");
}

static void machine_note(struct notes *notes, const struct lsk_description *description)
{
	note_add(notes, "Machine", false, "%s, Linux %s", description->cpu_name,
		 description->kernel);
	if (description->emulated)
		note_add(notes, "Emulated", true,
			 "the CPU was emulated, so these figures say nothing about silicon");
}

static void sampling_note(struct notes *notes, const struct lsk_profile *profile)
{
	const char *delivery =
		profile->description->batched ? "taken in batches" : "one interrupt each";
	char number[LSK_NUMBER_MAX];

	if (profile->description->from_perf)
		delivery = "recorded by perf";
	else if (strcmp(profile->description->driver, "perf") == 0)
		delivery = "taken through perf_event";
	lsk_count_format(number, profile->samples);
	if (!profile->samples &&
	    (samples_taken_out(profile->filter) ||
	     (profile->description->trace.flags && !profile->description->nr_events)))
		return;
	if (!profile->samples)
		note_add(notes, "Samples", true,
			 "there are no samples; record for longer, or with a shorter period (-c)");
	else if (!profile->inexact)
		note_add(notes, "Samples", false, "%s, precise, %s", number, delivery);
	else
		note_add(notes, "Samples", false,
			 "%s, %s; %s are not precise, and may have skidded past their instruction",
			 number, delivery, share(profile, profile->inexact).text);
}

static bool description_samples(const struct lsk_description *description, bool kernel)
{
	for (size_t i = 0; i < description->nr_events; i++) {
		if (kernel ? description->events[i].kernel : description->events[i].user)
			return true;
	}
	return false;
}

/* NAN if the kernel was sampled, or its share of the CPU time is not known. */
static double unsampled_percent(const struct lsk_description *description)
{
	double seconds = description->user_seconds + description->system_seconds;

	return seconds >= LEAST_SECONDS ? 100 * description->system_seconds / seconds : NAN;
}

static void modes_note(struct notes *notes, const struct lsk_profile *profile)
{
	const struct lsk_description *description = profile->description;
	double missed = unsampled_percent(description);

	if (!profile->samples)
		return;
	if (!description_samples(description, false))
		note_add(notes, "Modes", false, "only the kernel was sampled");
	else if (description_samples(description, true))
		note_add(notes, "Modes", false, "%s user, %s kernel",
			 share(profile, profile->samples - profile->in_kernel).text,
			 share(profile, profile->in_kernel).text);
	else if (isnan(missed))
		note_add(notes, "Modes", false, "only user mode was sampled");
	else
		note_add(
			notes, "Modes", missed >= MUCH_MISSED_PERCENT,
			"only user mode was sampled, which leaves out %.2f s in the kernel, or %.0f%% of the CPU time",
			description->system_seconds, missed);
}

static void stacks_note(struct notes *notes, const struct lsk_profile *profile)
{
	const struct lsk_description *description = profile->description;
	static const char *const sources[LSK_CALL_GRAPHS] = {
		[LSK_CALL_GRAPH_LBR] = "the LBRs",
		[LSK_CALL_GRAPH_FP] = "frame pointers",
		[LSK_CALL_GRAPH_DWARF] = "DWARF snapshots",
		[LSK_CALL_GRAPH_UNWIND] = "unwinding while recording",
	};
	const char *source = sources[description->call_graph];
	bool costly = description->call_graph == LSK_CALL_GRAPH_FP ||
		      description->call_graph == LSK_CALL_GRAPH_DWARF;
	char number[LSK_NUMBER_MAX];
	const uint64_t *states = profile->by_state;

	if (description->call_graph == LSK_CALL_GRAPH_NONE)
		note_add(notes, "Stacks", false, "%s",
			 description->kernel_stacks ? "kernel only" : "not recorded");
	else if (states[LSK_STACK_NONE])
		note_add(
			notes, "Stacks", false,
			"from %s, which this table does not need; --children says how many are whole",
			source);
	else if (states[LSK_STACK_WHOLE] == profile->samples)
		note_add(notes, "Stacks", false, "from %s, all whole", source);
	else
		note_add(
			notes, "Stacks", true,
			"from %s, %s of stacks are not whole (%s truncated, %s stale), so their outer callers are undercounted",
			source, share(profile, profile->samples - states[LSK_STACK_WHOLE]).text,
			share(profile, states[LSK_STACK_TRUNCATED]).text,
			share(profile, states[LSK_STACK_STALE]).text);

	if (profile->stitched)
		note_add(
			notes, "Stitched", false,
			"%s of stacks were truncated and completed from an earlier sample; the machine code shows that their functions have no other caller",
			share(profile, profile->stitched).text);
	if (description->batched_stacks)
		note_add(
			notes, "Batched", false,
			"%s samples took no interrupt; the LBRs show that their outer frames had not changed",
			lsk_count_format(number, description->batched_stacks));
	if (description->late_stacks)
		note_add(
			notes, "Late", true,
			"unwinding fell behind, so %s samples have only their inner frames; a longer period (-c) avoids that",
			lsk_count_format(number, description->late_stacks));
	if (costly || description->kernel_stacks)
		note_add(notes, "Cost", false, "%s%s%s cost one interrupt per sample",
			 description->kernel_stacks ? "kernel stacks" : "",
			 description->kernel_stacks && costly ? " and " : "", costly ? source : "");
}

static void losses_note(struct notes *notes, const struct lsk_profile *profile)
{
	static const struct {
		const char *unit;
		const char *rest;
	} meanings[LSK_LOST_KINDS] = {
		[LSK_LOSS_SAMPLES] = { "sample", "lost to a full ring" },
		[LSK_LOSS_EVENTS] = { "kernel event", "lost to a full ring" },
		[LSK_LOSS_PEBS_FULL] = { "overflow",
					 "of the PEBS buffer, which lost an unknown number of samples" },
		[LSK_LOSS_THROTTLES] = { "pause",
					 "in sampling, throttled for taking too many interrupts; a longer period (-c) avoids that" },
		[LSK_LOSS_TASKS] = { "thread", "not followed; see --max-tasks" },
		[LSK_LOSS_TRACE] = { "start", "or end of the trace lost" },
		[LSK_LOST_SIDEBAND] = { "record",
					"of mappings and tasks lost, so names may be missing or wrong" },
		[LSK_LOST_AMBIGUOUS] = { "PEBS record",
					 "left out, for not showing which event they are of" },
	};
	size_t before = notes->all.count;
	char number[LSK_NUMBER_MAX];

	for (size_t cause = 0; cause < LSK_LOST_KINDS; cause++) {
		if (profile->lost[cause])
			note_add(notes, "Lost", true, "%s %s%s %s",
				 lsk_count_format(number, profile->lost[cause]),
				 meanings[cause].unit, profile->lost[cause] == 1 ? "" : "s",
				 meanings[cause].rest);
	}
	/* The stream has warned of it. */
	if (profile->damage)
		note_add(notes, "File", false, "%s", profile->damage);
	else if (notes->all.count == before)
		note_add(notes, "Lost", false, "nothing, and never throttled");
}

static const char *status_explain(const char *status)
{
	static const char *const meanings[][2] = {
		{ "suspended", "the capture ended early, because the machine suspended" },
		{ "vm_entry",
		  "precise sampling ended on a CPU, because a virtual machine ran there" },
		{ "hypervisor",
		  "the capture ended early, because a hypervisor that cannot share the PMU was loaded" },
		{ "disturbed", "someone else wrote to the PMU during the capture" },
		{ "stuck", "a CPU's PMU would not stop interrupting, and was turned off" },
	};

	for (size_t i = 0; i < LSK_ARRAY_SIZE(meanings); i++) {
		if (strcmp(status, meanings[i][0]) == 0)
			return meanings[i][1];
	}
	return status;
}

static struct notes notes_gather(const struct lsk_profile *profile)
{
	struct notes notes = { 0 };
	char number[LSK_NUMBER_MAX];
	json_t *status;
	size_t i;

	machine_note(&notes, profile->description);
	if (profile->description->flight_over_ns)
		note_add(
			&notes, "Windows", true,
			"this is a flight recording, so its samples are mostly those around slow messages, and are not a profile of the whole run");
	if (profile->description->nr_pauses)
		note_add(&notes, "Paused", false,
			 "%zu times by --control; the samples of those times are left out",
			 profile->description->nr_pauses);
	if (profile->filter)
		filter_note(&notes, profile->filter);
	modes_note(&notes, profile);
	sampling_note(&notes, profile);
	if (profile->description->dropped)
		note_add(&notes, "Dropped", false, "%s more by perf record's --filter",
			 lsk_count_format(number, profile->description->dropped));
	if (profile->description->sampled_percent < 100)
		note_add(
			&notes, "Multiplexed", true,
			"other users had the counters too, so an event was sampled for only %.0f%% of the time",
			profile->description->sampled_percent);
	stacks_note(&notes, profile);
	if (profile->unresolved)
		note_add(&notes, "Symbols", false, "%s of samples are unresolved",
			 share(profile, profile->unresolved).text);
	losses_note(&notes, profile);
	json_array_foreach(json_object_get(profile->description->json, "status"), i, status)
		note_add(&notes, "Status", true, "%s",
			 status_explain(json_string_value(status) ?: ""));
	return notes;
}

char *lsk_trust_format(const struct lsk_profile *profile)
{
	struct notes notes = notes_gather(profile);
	GString *text = g_string_new(NULL);

	lsk_vec_for_each(note, &notes.all)
		g_string_append_printf(text, "%s: %s\n", note->topic, note->text);
	notes_free(&notes);
	return g_string_free(text, FALSE);
}

void lsk_trust_print(const struct lsk_profile *profile, FILE *out)
{
	struct notes notes = notes_gather(profile);

	lsk_vec_for_each(note, &notes.all)
		lsk_topic_print(out, note->topic, "%s", note->text);
	notes_free(&notes);
}

void lsk_trust_print_origin(const struct lsk_description *description, FILE *out)
{
	g_autoptr(GString) command = g_string_new(NULL);
	json_t *word;
	size_t i;

	json_array_foreach(json_object_get(description->json, "command"), i, word)
		g_string_append_printf(command, "%s ", json_string_value(word) ?: "");
	if (command->len)
		lsk_topic_print(out, "Command", "%s", command->str);
	lsk_topic_print(out, "Header",
			"%zu CPUs and %zu event%s; 'lowskid dump --header' has all of it",
			description->nr_cpus, description->nr_events,
			description->nr_events == 1 ? "" : "s");
}

void lsk_trust_warn_of(const struct lsk_profile *profile, const char *name)
{
	struct notes notes = notes_gather(profile);

	lsk_vec_for_each(note, &notes.all) {
		if (note->is_warning)
			lsk_warn("%s%s%s", name ?: "", name ? ": " : "", note->text);
	}
	notes_free(&notes);
}

void lsk_trust_warn(const struct lsk_profile *profile)
{
	lsk_trust_warn_of(profile, NULL);
}

void lsk_trust_note_filter(const struct lsk_filter *filter)
{
	struct notes notes = { 0 };

	filter_note(&notes, filter);
	lsk_vec_for_each(note, &notes.all)
		lsk_note("%s", note->text);
	notes_free(&notes);
}

json_t *lsk_trust_filter_to_json(const struct lsk_filter *filter)
{
	if (!filter)
		return json_null();
	return json_pack("{so so so}", "options", lsk_json_text(filter->text), "left_out",
			 lsk_json_count(filter->samples[LSK_LEFT_OUT]), "hidden",
			 lsk_json_count(filter->samples[LSK_HIDDEN]));
}

static json_t *stacks_to_json(const struct lsk_profile *profile)
{
	const uint64_t *states = profile->by_state;

	return json_pack("{ss sb so so so so so so}", "method",
			 lsk_call_graph_name(profile->description->call_graph), "kernel",
			 profile->description->kernel_stacks, "whole",
			 lsk_json_count(states[LSK_STACK_WHOLE]), "truncated",
			 lsk_json_count(states[LSK_STACK_TRUNCATED]), "stale",
			 lsk_json_count(states[LSK_STACK_STALE]), "mended",
			 lsk_json_count(profile->stitched), "batched",
			 lsk_json_count(profile->description->batched_stacks), "late",
			 lsk_json_count(profile->description->late_stacks));
}

json_t *lsk_trust_to_json(const struct lsk_profile *profile)
{
	const struct lsk_description *description = profile->description;
	json_t *status = json_object_get(description->json, "status");
	json_t *json = json_object(), *losses = json_object();

	for (size_t cause = 0; cause < LSK_LOST_KINDS; cause++)
		json_object_set_new(losses, lsk_loss_name(cause),
				    lsk_json_count(profile->lost[cause]));

	json_object_set_new(json, "samples", lsk_json_count(profile->samples));
	json_object_set_new(json, "lost", lsk_json_count(profile->lost[LSK_LOSS_SAMPLES]));
	json_object_set_new(json, "losses", losses);
	json_object_set_new(json, "dropped_by_perf_filter", lsk_json_count(description->dropped));
	json_object_set_new(json, "precise", lsk_json_count(profile->samples - profile->inexact));
	json_object_set_new(json, "unresolved", lsk_json_count(profile->unresolved));
	json_object_set_new(json, "kernel_samples", lsk_json_count(profile->in_kernel));
	json_object_set_new(json, "unsampled_kernel_percent",
			    lsk_json_real(unsampled_percent(description)));
	json_object_set_new(json, "stacks", stacks_to_json(profile));
	json_object_set_new(json, "filter", lsk_trust_filter_to_json(profile->filter));
	json_object_set_new(json, "flight", json_boolean(description->flight_over_ns));
	json_object_set_new(json, "driver",
			    *description->driver ? lsk_json_text(description->driver) :
						   json_null());
	json_object_set_new(json, "sampled_percent", lsk_json_real(description->sampled_percent));
	/* perf.data says neither. */
	json_object_set_new(json, "batched",
			    description->from_perf ? json_null() :
						     json_boolean(description->batched));
	json_object_set_new(json, "emulated",
			    description->from_perf ? json_null() :
						     json_boolean(description->emulated));
	json_object_set_new(json, "status",
			    json_is_array(status) ? json_incref(status) : json_array());
	json_object_set_new(json, "damage", lsk_json_text(profile->damage));
	return json;
}

void lsk_trust_set_fields(const struct lsk_profile *profile, struct lsk_table *table)
{
	json_t *json = lsk_trust_to_json(profile), *value;
	const char *key;

	json_object_foreach(json, key, value)
		lsk_table_set_field(table, key, json_incref(value));
	json_decref(json);
}
