// SPDX-License-Identifier: GPL-2.0
/* The tables of a tail report. */
#include <inttypes.h>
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

static void place_put(struct lsk_table *table, const struct lsk_frame *frame)
{
	owned_put(table, frame ? lsk_place_format(frame) : NULL);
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
	lsk_vec_for_each(cause, &tail->causes) {
		lsk_table_put_text(table, (*cause)->name);
		lsk_table_put_text(table, lsk_cause_kind_name((*cause)->kind));
		lsk_table_put_count(table, (*cause)->messages);
		lsk_table_put_ns(table, (*cause)->ns);
		place_put(table, (*cause)->where);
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
	lsk_vec_for_each(group, &tail->groups) {
		lsk_table_put_count(table, group->messages);
		lsk_table_put_text(table, stage_name(tail, group->stage));
		lsk_table_put_text(table, group->cause->name);
		lsk_table_put_text(table, lsk_cause_kind_name(group->cause->kind));
		lsk_table_put_ns(table, group->cause_ns);
		lsk_table_put_ns(table, group->latency_ns);
		id_put(table, tail, group->slowest);
	}
}

static void shared_fill(struct lsk_table *table, const struct lsk_tail *tail, bool text)
{
	static const char *const kinds[] = {
		[LSK_TRAIT_TAG] = "tag",     [LSK_TRAIT_COLD] = "cold",
		[LSK_TRAIT_IDLE] = "idle",   [LSK_TRAIT_BURST] = "burst",
		[LSK_TRAIT_CPU] = "cpu",     [LSK_TRAIT_LARGE] = "large",
		[LSK_TRAIT_SMALL] = "small", [LSK_TRAIT_PERIOD] = "period",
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
		bool has_tag =
			has_bound || trait->kind == LSK_TRAIT_TAG || trait->kind == LSK_TRAIT_COLD;
		bool has_time =
			!has_bound && trait->kind != LSK_TRAIT_TAG && trait->kind != LSK_TRAIT_CPU;

		owned_put(table, lsk_trait_format(tail, trait));
		lsk_table_put_text(table, kinds[trait->kind]);
		lsk_table_put_text(table, has_tag ? tag->name : NULL);
		if (trait->kind == LSK_TRAIT_TAG)
			tag_put(table, tag, trait->value);
		else if (has_bound)
			lsk_table_put_real(table, trait->bound);
		else if (trait->kind == LSK_TRAIT_CPU || trait->kind == LSK_TRAIT_PERIOD)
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
		place_put(table, site->frame);
		lsk_table_put_text(table, lsk_frame_instruction(site->frame));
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
	lsk_table_put_text(table, slow->cause ? slow->cause->name : NULL);
	lsk_table_put_text(table, slow->cause ? lsk_cause_kind_name(slow->cause->kind) : NULL);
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
	lsk_vec_for_each(slow, &tail->slow)
		slow_put(table, tail, slow);
}

const char *const lsk_tail_table_names[LSK_TAIL_TABLES] = {
	"percentiles", "histogram", "stages",	"causes", "groups",
	"shared",      "samples",   "counters", "slow",
};

struct lsk_table *lsk_tail_table_new(const struct lsk_tail *tail, enum lsk_tail_table which,
				     enum lsk_output_format format)
{
	static void (*const fills[LSK_TAIL_TABLES])(struct lsk_table *, const struct lsk_tail *,
						    bool) = {
		percentiles_fill, histogram_fill, stages_fill,	 causes_fill, groups_fill,
		shared_fill,	  samples_fill,	  counters_fill, slow_fill,
	};
	struct lsk_table *table = lsk_table_new(
		which == LSK_TAIL_SLOW ? "slow_messages" : lsk_tail_table_names[which]);

	fills[which](table, tail, format == LSK_OUTPUT_TEXT);
	return table;
}

struct lsk_table *lsk_tail_timeline_new(const struct lsk_tail *tail)
{
	const struct lsk_messages *messages = tail->messages;
	struct lsk_table *table = lsk_table_new("parts");

	lsk_table_add_column(table, "stage", "Stage");
	lsk_table_add_column(table, "thread", "Thread");
	lsk_table_add_column(table, "cpu", "CPU");
	lsk_table_add_column(table, "at_ns", "At");
	lsk_table_add_column(table, "ns", "Time");
	lsk_table_add_column(table, "name", "What");
	lsk_table_add_column(table, "kind", NULL);
	lsk_table_add_column(table, "address", NULL);
	lsk_table_add_column(table, "where", NULL);
	lsk_table_add_column(table, NULL, "");
	lsk_vec_for_each(part, &tail->timeline) {
		g_autofree char *place = part->where ? lsk_place_format(part->where) : NULL;

		lsk_table_put_text(table, stage_name(tail, part->stage));
		lsk_table_put_text(table, messages->threads.count ?
						  messages->threads.items[part->thread].name :
						  NULL);
		if (part->cpu >= 0)
			lsk_table_put_integer(table, part->cpu);
		else
			lsk_table_put_none(table);
		lsk_table_put_ns(table, part->at_ns);
		lsk_table_put_ns(table, part->ns);
		lsk_table_put_text(table, part->cause->name);
		lsk_table_put_text(table, lsk_cause_kind_name(part->cause->kind));
		if (part->cause->kind == LSK_CAUSE_FAULT) {
			lsk_table_put_address(table, part->address);
			lsk_table_put_text(table, place);
			owned_put(table, lsk_format("of 0x%" PRIx64 " at %s", part->address,
						    place ?: "an unknown place"));
		} else {
			lsk_table_put_none(table);
			lsk_table_put_text(table, place);
			owned_put(table, lsk_format("%s%s", place ? "at " : "", place ?: ""));
		}
	}
	return table;
}
