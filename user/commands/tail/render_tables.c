// SPDX-License-Identifier: GPL-2.0
/* The tables of a tail report. */
#include <math.h>
#include <string.h>

#include "commands/tail/render.h"

#define BAR_WIDTH 24

static const char *stage_name(const struct lsk_tail *tail, int stage)
{
	return tail->messages->stages.list.items[stage];
}

/* Takes @text, which is newly allocated or NULL. */
static void owned_put(struct lsk_table *table, char *text)
{
	lsk_table_put_text(table, text);
	free(text);
}

static void id_put(struct lsk_table *table, const struct lsk_tail *tail,
		   const struct lsk_message *message)
{
	if (tail->messages->id_text.count || message->id > INT64_MAX)
		owned_put(table, lsk_message_id_format(tail->messages, message));
	else
		lsk_table_put_integer(table, (int64_t)message->id);
}

static void tag_put(struct lsk_table *table, const struct lsk_tag *tag, uint64_t value)
{
	if (tag->type != LSK_TAG_NUMBER || value > INT64_MAX)
		owned_put(table, lsk_tag_value_format(tag, value));
	else
		lsk_table_put_integer(table, (int64_t)value);
}

static void place_put(struct lsk_table *table, const struct lsk_place *place)
{
	owned_put(table, lsk_place_format(place));
}

/* Outermost first, as in a folded stack. */
static void call_path_put(struct lsk_table *table, const struct lsk_place *place)
{
	GString *path = g_string_new(NULL);

	for (size_t i = place->stack ? place->stack->depth : 0; i--;) {
		g_autofree char *name = lsk_symbol_short_name(place->stack->frames[i]->symbol);

		g_string_append_printf(path, "%s%s", path->len ? ";" : "", name);
	}
	owned_put(table, g_string_free(path, !path->len));
}

/* A column for one of the user's names, which may be anything, such as "id". */
static void named_column_add(struct lsk_table *table, const char *prefix, const char *name,
			     const char *suffix)
{
	g_autofree char *key = lsk_format("%s%s%s", prefix, name, suffix);

	lsk_table_add_column(table, key, name);
}

static void distribution_put(struct lsk_table *table, const char *name,
			     const struct lsk_distribution *distribution, bool text)
{
	lsk_table_put_text(table, name);
	lsk_table_put_count(table, distribution->count);
	for (size_t i = 0; i < LSK_NR_PERCENTILES; i++)
		lsk_table_put_ns(table,
				 !text || lsk_percentile_is_resolved(lsk_percentiles[i].percent,
								     distribution->count) ?
					 distribution->percentiles_ns[i] :
					 NAN);
}

static void percentiles_fill(struct lsk_table *table, const struct lsk_tail *tail, bool text)
{
	lsk_table_add_column(table, "stage", "Stage");
	lsk_table_add_column(table, "messages", "Messages");
	for (size_t i = 0; i < LSK_NR_PERCENTILES; i++)
		named_column_add(table, "", lsk_percentiles[i].name, "_ns");
	lsk_vec_for_each(stage, &tail->stages) {
		if (stage->all.count)
			distribution_put(table, stage->name, &stage->all, text);
	}
	distribution_put(table, "(whole)", &tail->whole, text);
}

static bool bucket_is_empty(const struct lsk_tail *tail, int bucket)
{
	lsk_vec_for_each(stage, &tail->stages) {
		if (stage->all.buckets[bucket])
			return false;
	}
	return !tail->whole.buckets[bucket];
}

static void bucket_count_put(struct lsk_table *table, uint64_t count, bool text)
{
	if (count || !text)
		lsk_table_put_count(table, count);
	else
		lsk_table_put_none(table);
}

static void histogram_fill(struct lsk_table *table, const struct lsk_tail *tail, bool text)
{
	int first = 0, last = LSK_NR_BUCKETS - 1;

	lsk_table_add_column(table, "from_ns", "From");
	lsk_table_add_column(table, "below_ns", NULL);
	lsk_vec_for_each(stage, &tail->stages) {
		if (stage->all.count)
			named_column_add(table, "in_", stage->name, "");
	}
	lsk_table_add_column(table, "messages", "(whole)");
	lsk_table_add_column(table, NULL, "(log scale)");

	while (first < last && bucket_is_empty(tail, first))
		first++;
	while (last > first && bucket_is_empty(tail, last))
		last--;
	for (int bucket = first; bucket <= last; bucket++) {
		uint64_t count = tail->whole.buckets[bucket];
		char bar[BAR_WIDTH + 1] = "";

		if (text && bucket_is_empty(tail, bucket))
			continue;
		lsk_table_put_ns(table, bucket ? ldexp(1, bucket - 1) : 0);
		lsk_table_put_ns(table, ldexp(1, bucket));
		lsk_vec_for_each(stage, &tail->stages) {
			if (stage->all.count)
				bucket_count_put(table, stage->all.buckets[bucket], text);
		}
		bucket_count_put(table, count, text);
		memset(bar, '#',
		       (size_t)ceil(log1p((double)count) / log1p((double)tail->whole.count) *
				    BAR_WIDTH));
		lsk_table_put_text(table, bar);
	}
}

static void stages_fill(struct lsk_table *table, const struct lsk_tail *tail, bool text)
{
	(void)text;
	lsk_table_add_column(table, "name", "Stage");
	lsk_table_add_column(table, "typical_ns", "Typical");
	lsk_table_add_column(table, "slow_ns", "Slow");
	lsk_table_add_column(table, "growth_ns", "Growth");
	for (size_t i = 0; i < tail->stages.count; i++) {
		const struct lsk_tail_stage *stage = &tail->stages.items[tail->by_growth[i]];

		lsk_table_put_text(table, stage->name);
		lsk_table_put_ns(table, stage->typical_ns);
		lsk_table_put_ns(table, stage->slow_ns);
		lsk_table_put_ns(table, stage->slow_ns - stage->typical_ns);
	}
}

static void causes_fill(struct lsk_table *table, const struct lsk_tail *tail, bool text)
{
	(void)text;
	lsk_table_add_column(table, "name", "Cause");
	lsk_table_add_column(table, "kind", NULL);
	lsk_table_add_column(table, "messages", "Messages");
	lsk_table_add_column(table, "ns", "Added");
	lsk_table_add_column(table, "where", "Mostly at");
	lsk_table_add_column(table, "call_path", NULL);
	lsk_vec_for_each(cause, &tail->causes) {
		lsk_table_put_text(table, (*cause)->name);
		lsk_table_put_text(table, lsk_cause_kind_name((*cause)->kind));
		lsk_table_put_count(table, (*cause)->messages);
		lsk_table_put_ns(table, (*cause)->ns);
		place_put(table, &(*cause)->where);
		call_path_put(table, &(*cause)->where);
	}
}

static void groups_fill(struct lsk_table *table, const struct lsk_tail *tail, bool text)
{
	(void)text;
	lsk_table_add_column(table, "messages", "Messages");
	lsk_table_add_column(table, "stage", "Stage");
	lsk_table_add_column(table, "cause", "Top cause");
	lsk_table_add_column(table, "kind", NULL);
	lsk_table_add_column(table, "cause_ns", "It added");
	lsk_table_add_column(table, "latency_ns", "Latency");
	lsk_table_add_column(table, "slowest_id", "Slowest id");
	lsk_table_add_column(table, "where", "Mostly at");
	lsk_vec_for_each(group, &tail->groups) {
		lsk_table_put_count(table, group->messages);
		lsk_table_put_text(table, stage_name(tail, group->stage));
		lsk_table_put_text(table, group->top.cause->name);
		lsk_table_put_text(table, lsk_cause_kind_name(group->top.cause->kind));
		lsk_table_put_ns(table, group->top.ns);
		lsk_table_put_ns(table, group->latency_ns);
		id_put(table, tail, group->slowest);
		place_put(table, &group->top.where);
	}
}

static void culprit_id_put(struct lsk_table *table, const struct lsk_tail *tail,
			   const struct lsk_culprit *culprit)
{
	if (culprit && !culprit->is_between)
		id_put(table, tail, culprit->message);
	else
		lsk_table_put_none(table);
}

static void culprits_put(struct lsk_table *table, const struct lsk_tail *tail,
			 const struct lsk_culprit *first, size_t count)
{
	lsk_table_add_column(table, "id", "Id");
	lsk_table_add_column(table, "stage", "Stage");
	lsk_table_add_column(table, "thread", NULL);
	lsk_table_add_column(table, "own_ns", "Its delay");
	lsk_table_add_column(table, "victims", "Victims");
	lsk_table_add_column(table, "victims_ns", NULL);
	lsk_table_add_column(table, "ns", "In all");
	lsk_table_add_column(table, "cause", "Top cause");
	lsk_table_add_column(table, "kind", NULL);
	lsk_table_add_column(table, "where", "At");
	lsk_table_add_column(table, "call_path", NULL);
	lsk_table_add_column(table, "holder", NULL);
	lsk_table_add_column(table, "holder_kind", NULL);
	lsk_table_add_column(table, "holder_where", NULL);
	for (size_t i = 0; i < count; i++) {
		const struct lsk_culprit *culprit = &first[i];
		const struct lsk_diagnosis *held = &culprit->holder.did;

		culprit_id_put(table, tail, culprit);
		lsk_table_put_text(table, stage_name(tail, culprit->step->stage));
		lsk_table_put_text(table,
				   tail->messages->threads.items[culprit->step->thread].name);
		lsk_table_put_ns(table, culprit->own_ns);
		lsk_table_put_count(table, culprit->victims);
		lsk_table_put_ns(table, culprit->victims_ns);
		lsk_table_put_ns(table, lsk_culprit_ns(culprit));
		lsk_table_put_text(table, culprit->top.cause->name);
		lsk_table_put_text(table, lsk_cause_kind_name(culprit->top.cause->kind));
		place_put(table, &culprit->top.where);
		call_path_put(table, &culprit->top.where);
		lsk_table_put_text(table, culprit->holder.name);
		lsk_table_put_text(table,
				   held->cause ? lsk_cause_kind_name(held->cause->kind) : NULL);
		place_put(table, &held->where);
	}
}

static void culprits_fill(struct lsk_table *table, const struct lsk_tail *tail, bool text)
{
	(void)text;
	culprits_put(table, tail, tail->culprits.items, tail->culprits.count);
}

struct lsk_table *lsk_culprits_table_new(const struct lsk_tail *tail,
					 const struct lsk_culprit *first, size_t count)
{
	struct lsk_table *table = lsk_table_new("culprits");

	culprits_put(table, tail, first, count);
	return table;
}

static void shared_fill(struct lsk_table *table, const struct lsk_tail *tail, bool text)
{
	static const char *const kinds[] = {
		[LSK_TRAIT_TAG] = "tag",     [LSK_TRAIT_COLD] = "cold",
		[LSK_TRAIT_IDLE] = "idle",   [LSK_TRAIT_BURST] = "burst",
		[LSK_TRAIT_CPU] = "cpu",     [LSK_TRAIT_LARGE] = "large",
		[LSK_TRAIT_SMALL] = "small", [LSK_TRAIT_PERIOD] = "period",
		[LSK_TRAIT_START] = "start", [LSK_TRAIT_TIMER] = "timer",
		[LSK_TRAIT_GROWS] = "grows",
	};

	(void)text;
	lsk_table_add_column(table, "name", "A message is more often slow if");
	lsk_table_add_column(table, "kind", NULL);
	lsk_table_add_column(table, "tag", NULL);
	lsk_table_add_column(table, "value", NULL);
	lsk_table_add_column(table, "ns", NULL);
	lsk_table_add_column(table, "slow", "Slow");
	lsk_table_add_column(table, "typical", "Typical");
	lsk_table_add_column(table, "log10_chance", NULL);
	lsk_vec_for_each(trait, &tail->traits) {
		const struct lsk_tag *tag = &tail->messages->tags[trait->tag];
		bool has_bound = trait->kind == LSK_TRAIT_LARGE || trait->kind == LSK_TRAIT_SMALL;
		bool has_tag = has_bound || trait->kind == LSK_TRAIT_TAG ||
			       trait->kind == LSK_TRAIT_COLD || trait->kind == LSK_TRAIT_GROWS;
		bool has_number = trait->kind == LSK_TRAIT_CPU || trait->kind == LSK_TRAIT_START;
		bool has_time = !has_number && trait->kind != LSK_TRAIT_TAG;

		owned_put(table, lsk_trait_format(tail, trait));
		lsk_table_put_text(table, kinds[trait->kind]);
		lsk_table_put_text(table, has_tag ? tag->name : NULL);
		if (trait->kind == LSK_TRAIT_TAG)
			tag_put(table, tag, trait->value);
		else if (has_bound)
			lsk_table_put_real(table, trait->bound);
		else if (has_number || trait->kind == LSK_TRAIT_PERIOD)
			lsk_table_put_count(table, trait->value);
		else
			lsk_table_put_none(table);
		lsk_table_put_ns(table, has_time ? trait->ns : NAN);
		lsk_table_put_count(table, trait->slow);
		lsk_table_put_count(table, trait->typical);
		lsk_table_put_real(table, trait->log_chance / M_LN10);
	}
}

static void samples_fill(struct lsk_table *table, const struct lsk_tail *tail, bool text)
{
	lsk_table_add_column(table, "event", "Event");
	lsk_table_add_column(table, "stage", "Stage");
	lsk_table_add_column(table, "slow_samples", "Samples");
	lsk_table_add_column(table, "expected_samples", "If typical");
	lsk_table_add_column(table, "typical_samples", NULL);
	lsk_table_add_column(table, "slow_messages", "Messages");
	lsk_table_add_column(table, "significant", NULL);
	lsk_table_add_column(table, "exact", NULL);
	lsk_table_add_column(table, "symbol", NULL);
	lsk_table_add_column(table, "address", NULL);
	lsk_table_add_column(table, "line", NULL);
	lsk_table_add_column(table, NULL, "Place");
	lsk_table_add_column(table, "instruction", "Instruction");
	lsk_table_add_column(table, "type", NULL);
	lsk_table_add_column(table, "field", NULL);
	lsk_table_add_column(table, NULL, "Field");
	lsk_vec_for_each(site, &tail->sites) {
		if (text ? !site->significant : !site->samples[1])
			continue;
		lsk_table_put_text(table, tail->description->events[site->event].name);
		lsk_table_put_text(table, stage_name(tail, site->stage));
		lsk_table_put_count(table, site->samples[1]);
		lsk_table_put_real(table, (double)site->samples[1] - site->excess);
		lsk_table_put_count(table, site->samples[0]);
		lsk_table_put_count(table, site->slow_messages);
		lsk_table_put_count(table, site->significant);
		lsk_table_put_count(table, site->exact);
		lsk_table_put_text(table, lsk_symbol_label(site->frame->symbol));
		lsk_table_put_address(table, site->frame->address);
		lsk_table_put_text(table, lsk_frame_source_line(site->frame));
		owned_put(table, lsk_frame_format_line(site->frame));
		lsk_table_put_text(table, lsk_frame_instruction(site->frame));
		lsk_table_put_text(table, site->field ? site->field->type : NULL);
		lsk_table_put_text(table, site->field ? site->field->name : NULL);
		owned_put(table, lsk_field_format(site->field));
	}
}

static void counter_row_put(struct lsk_table *table, const struct lsk_tail_stage *stage,
			    const char *name, const double values[2], bool percent)
{
	lsk_table_put_text(table, stage->name);
	lsk_table_put_text(table, name);
	lsk_table_put_text(table, percent ? "percent" : "events");
	for (int slow = 0; slow < 2; slow++)
		(percent ? lsk_table_put_percent : lsk_table_put_real)(
			table, stage->counts[slow].biased ? NAN : values[slow]);
	for (int slow = 0; slow < 2; slow++)
		lsk_table_put_count(table, stage->counts[slow].passes);
	for (int slow = 0; slow < 2; slow++)
		lsk_table_put_count(table, stage->counts[slow].left_out);
}

static void counters_fill(struct lsk_table *table, const struct lsk_tail *tail, bool text)
{
	static const char *const classes[LSK_CLASSES] = { "Retiring", "Bad_Speculation",
							  "Frontend_Bound", "Backend_Bound" };
	const struct lsk_names *names = &tail->messages->counters;

	lsk_table_add_column(table, "stage", "Stage");
	lsk_table_add_column(table, "name", "Counter");
	lsk_table_add_column(table, "unit", NULL);
	lsk_table_add_column(table, "typical", "Typical");
	lsk_table_add_column(table, "slow", "Slow");
	lsk_table_add_column(table, "typical_passes", NULL);
	lsk_table_add_column(table, "slow_passes", "Slow passes");
	lsk_table_add_column(table, "typical_left_out", NULL);
	lsk_table_add_column(table, "slow_left_out", "Left out");
	lsk_vec_for_each(stage, &tail->stages) {
		const struct lsk_stage_counts *counts = stage->counts;
		bool has_classes = !isnan(counts[0].topdown_percent[0]) ||
				   !isnan(counts[1].topdown_percent[0]);

		for (size_t i = 0; (counts[0].passes || counts[1].passes) && i < names->list.count;
		     i++) {
			if (!text || !has_classes || !strstr(names->list.items[i], "slots"))
				counter_row_put(
					table, stage, names->list.items[i],
					(double[]){ counts[0].means[i], counts[1].means[i] },
					false);
		}
		for (int i = 0; has_classes && i < LSK_CLASSES; i++)
			counter_row_put(table, stage, classes[i],
					(double[]){ counts[0].topdown_percent[i],
						    counts[1].topdown_percent[i] },
					true);
	}
}

static void slow_put(struct lsk_table *table, const struct lsk_tail *tail,
		     const struct lsk_slow_message *slow)
{
	const struct lsk_messages *messages = tail->messages;
	const struct lsk_message *message = slow->message;
	const struct lsk_cause *cause = slow->top.cause;
	int64_t offset = (int64_t)(message->begin - messages->list.items[0].begin);
	uint64_t value;

	id_put(table, tail, message);
	lsk_table_put_ns(table, messages->timed ? (double)offset * messages->ns_per_tick : NAN);
	lsk_table_put_ns(table, (double)message->ticks * messages->ns_per_tick);
	for (unsigned int tag = 0; tag < messages->nr_tags; tag++) {
		if (lsk_message_tag(messages, message, tag, &value))
			tag_put(table, &messages->tags[tag], value);
		else
			lsk_table_put_none(table);
	}
	lsk_vec_for_each(stage, &tail->stages)
		lsk_table_put_ns(table,
				 lsk_message_stage_ticks(messages, message, stage->index, &value) ?
					 (double)value * messages->ns_per_tick :
					 NAN);
	lsk_table_put_text(table, stage_name(tail, slow->stage));
	lsk_table_put_text(table, cause ? cause->name : NULL);
	lsk_table_put_text(table, cause ? lsk_cause_kind_name(cause->kind) : NULL);
	place_put(table, &slow->top.where);
	culprit_id_put(table, tail, slow->culprit);
}

static void slow_fill(struct lsk_table *table, const struct lsk_tail *tail, bool text)
{
	(void)text;
	lsk_table_add_column(table, "id", "Id");
	lsk_table_add_column(table, "at_ns", "At");
	lsk_table_add_column(table, "latency_ns", "Latency");
	for (unsigned int tag = 0; tag < tail->messages->nr_tags; tag++)
		named_column_add(table, "tag_", tail->messages->tags[tag].name, "");
	lsk_vec_for_each(stage, &tail->stages)
		named_column_add(table, "in_", stage->name, "_ns");
	lsk_table_add_column(table, "stage", "Grew most");
	lsk_table_add_column(table, "cause", "Top cause");
	lsk_table_add_column(table, "kind", NULL);
	lsk_table_add_column(table, "where", NULL);
	lsk_table_add_column(table, "culprit", "Culprit");
	lsk_vec_for_each(slow, &tail->slow)
		slow_put(table, tail, slow);
}

const char *const lsk_tail_table_names[LSK_TAIL_TABLES] = {
	"percentiles", "histogram", "stages",	"causes",   "groups",
	"shared",      "samples",   "counters", "culprits", "slow",
};

struct lsk_table *lsk_tail_table_new(const struct lsk_tail *tail, enum lsk_tail_table which,
				     enum lsk_output_format format)
{
	static void (*const fills[LSK_TAIL_TABLES])(struct lsk_table *, const struct lsk_tail *,
						    bool) = {
		percentiles_fill, histogram_fill, stages_fill,	 causes_fill,	groups_fill,
		shared_fill,	  samples_fill,	  counters_fill, culprits_fill, slow_fill,
	};
	struct lsk_table *table = lsk_table_new(
		which == LSK_TAIL_SLOW ? "slow_messages" : lsk_tail_table_names[which]);

	fills[which](table, tail, format == LSK_OUTPUT_TEXT);
	return table;
}
