// SPDX-License-Identifier: GPL-2.0
/* The sentences of a tail report. */
#include <inttypes.h>
#include <math.h>

#include "commands/tail/render.h"
#include "format/native/flight_summary.h"
#include "query/span_names.h"

#define FINDINGS_SHOWN 8
#define TRAITS_SHOWN   3
#define SITES_SHOWN    2
/* A cause with less of a delay than this is given its own time. */
#define WHOLE_SHARE 0.9

static const char *ordinal_suffix(uint64_t number)
{
	static const char *const suffixes[] = { "th", "st", "nd", "rd" };

	return suffixes[number % 10 > 3 || number / 10 % 10 == 1 ? 0 : number % 10];
}

char *lsk_trait_format(const struct lsk_tail *tail, const struct lsk_trait *trait)
{
	const struct lsk_tag *tag = &tail->messages->tags[trait->tag];
	g_autofree char *value = NULL;

	switch (trait->kind) {
	case LSK_TRAIT_TAG:
		value = lsk_tag_value_format(tag, trait->value);
		return lsk_format("%s is %s", tag->name, value);
	case LSK_TRAIT_COLD:
		return lsk_format("its %s had not been seen for %s or more", tag->name,
				  LSK_TIME(trait->ns));
	case LSK_TRAIT_IDLE:
		return lsk_format("it is the first after an idle gap of %s or more",
				  LSK_TIME(trait->ns));
	case LSK_TRAIT_BURST:
		return lsk_format("it came in a burst, %" PRIu64 " messages within %s",
				  trait->value + 1, LSK_TIME(trait->ns));
	case LSK_TRAIT_LARGE:
		return lsk_format("%s is large, %.15g or more", tag->name, trait->bound);
	case LSK_TRAIT_SMALL:
		return lsk_format("%s is small, %.15g or less", tag->name, trait->bound);
	case LSK_TRAIT_PERIOD:
		return lsk_format("it is every %" PRIu64 "%s message%s%s", trait->value,
				  ordinal_suffix(trait->value),
				  isnan(trait->ns) ? "" : ", or one in about ",
				  isnan(trait->ns) ? "" : LSK_TIME(trait->ns));
	case LSK_TRAIT_START:
		return lsk_format("it is among the first %s of the run", LSK_COUNT(trait->value));
	case LSK_TRAIT_TIMER:
		return lsk_format("it comes about %s after the slow ones before",
				  LSK_TIME(trait->ns));
	case LSK_TRAIT_GROWS:
		return lsk_format("%s is larger, by %.3g ns for each 1", tag->name, trait->ns);
	default:
		return lsk_format("it passed CPU %" PRIu64, trait->value);
	}
}

/* Such as "page fault, at book_add (book.c:42)". */
static void diagnosis_append(GString *text, const struct lsk_diagnosis *diagnosis, double lost_ns,
			     bool is_many)
{
	g_autofree char *place = lsk_place_format(&diagnosis->where);

	g_string_append(text, diagnosis->cause->name);
	if (diagnosis->ns < WHOLE_SHARE * lost_ns)
		g_string_append_printf(text, " (%s of it)", LSK_TIME(diagnosis->ns));
	if (place)
		g_string_append_printf(
			text, ", %s%s %s", is_many ? "mostly " : "",
			diagnosis->where.own && diagnosis->where.callee ? "in" : "at", place);
}

/* Ends the sentence that says how much was lost, and says who had the lock. */
static void cause_append(GString *text, const struct lsk_diagnosis *diagnosis, double lost_ns,
			 const struct lsk_culprit *culprit, bool is_many)
{
	if (diagnosis->cause->kind != LSK_CAUSE_UNEXPLAINED)
		diagnosis_append(g_string_append(text, ": "), diagnosis, lost_ns, is_many);
	g_string_append_c(text, '.');
	if (!culprit || !culprit->holder.name)
		return;
	g_string_append_printf(text, " %s had the lock", culprit->holder.name);
	if (culprit->holder.did.cause->kind != LSK_CAUSE_UNEXPLAINED)
		diagnosis_append(g_string_append(text, ", and meanwhile: "), &culprit->holder.did,
				 lost_ns, false);
	g_string_append_c(text, '.');
}

static void advice_append(GString *text, const struct lsk_tail *tail,
			  const struct lsk_diagnosis *diagnosis)
{
	const char *advice = lsk_advice_for(tail, diagnosis);

	if (*advice)
		g_string_append_printf(text, " %s", advice);
}

static void victims_append(GString *text, uint64_t victims, double ns, bool is_between)
{
	if (victims)
		g_string_append_printf(text, " That delayed %s %s by %s%s.", LSK_COUNT(victims),
				       !is_between ? "more" :
				       victims > 1 ? "messages" :
						     "message",
				       LSK_TIME(ns), victims > 1 ? " in all" : "");
}

static const char *culprit_thread(const struct lsk_tail *tail, const struct lsk_culprit *culprit)
{
	const char *name = tail->messages->threads.items[culprit->step->thread].name;

	return *name ? name : "a thread";
}

static void finding_describe(const struct lsk_tail *tail, const struct lsk_tail_group *group,
			     lsk_notes *notes)
{
	const char *stage = tail->messages->stages.list.items[group->stage];
	g_autofree char *id = lsk_message_id_format(tail->messages, group->slowest);
	bool is_between = group->worst && group->worst->is_between, is_many = group->messages > 1;
	GString *text = g_string_new(NULL);

	if (is_between)
		g_string_printf(text, "%s%s, %s lost %s%s between messages, while they were in %s",
				is_many ? LSK_COUNT(group->messages) : "Once",
				is_many ? " times" : "", culprit_thread(tail, group->worst),
				LSK_TIME(group->own_ns), is_many ? " each" : "", stage);
	else
		g_string_printf(text, "%s message%s lost %s%s in %s", LSK_COUNT(group->messages),
				is_many ? "s" : "", LSK_TIME(group->own_ns), is_many ? " each" : "",
				stage);
	cause_append(text, &group->top, group->own_ns, group->worst, is_many);
	victims_append(text, group->victims, group->victims_ns, is_between);
	advice_append(text, tail, &group->top);
	g_string_append_printf(text, " See --message %s.", id);
	lsk_vec_push(notes, g_string_free(text, false));
}

void lsk_focus_verdict(const struct lsk_tail *tail, lsk_notes *notes)
{
	const struct lsk_culprit *culprit = tail->focus->culprit;
	g_autofree char *id = NULL;
	GString *text;

	if (!culprit)
		return;
	id = lsk_message_id_format(tail->messages, culprit->message);
	text = g_string_new("It ");
	if (culprit->is_between)
		g_string_append_printf(text, "waited %s for %s, which lost %s between messages",
				       LSK_TIME(tail->focus->culprit_ns),
				       culprit_thread(tail, culprit), LSK_TIME(culprit->own_ns));
	else if (culprit->message != tail->focus->message)
		g_string_append_printf(text, "waited %s behind message %s, which ",
				       LSK_TIME(tail->focus->culprit_ns), id);
	if (!culprit->is_between)
		g_string_append_printf(text, "lost %s in %s", LSK_TIME(culprit->own_ns),
				       tail->messages->stages.list.items[culprit->step->stage]);
	cause_append(text, &culprit->top, culprit->own_ns, culprit, false);
	victims_append(text, culprit->victims, culprit->victims_ns, culprit->is_between);
	advice_append(text, tail, &culprit->top);
	lsk_vec_push(notes, g_string_free(text, false));
}

/* The small ones are in the tables. A culprit is never small: it may be the one of its kind. */
static void findings_describe(const struct lsk_tail *tail, lsk_notes *notes)
{
	size_t shown = 0;

	lsk_vec_for_each(group, &tail->findings) {
		if (shown && !group->worst && 20 * group->messages < tail->examined[1])
			continue;
		finding_describe(tail, group, notes);
		if (++shown == FINDINGS_SHOWN)
			break;
	}
}

static void summary_describe(const struct lsk_tail *tail, lsk_notes *notes)
{
	const struct lsk_tail_stage *stage = &tail->stages.items[tail->by_growth[0]];

	lsk_notes_add(notes,
		      "%s of %s messages %s slow: %s%s, where a typical one takes %s. "
		      "The stage that grew most is %s, from %s to %s.",
		      LSK_COUNT(tail->slow.count), LSK_COUNT(tail->whole.count),
		      tail->slow.count == 1 ? "is" : "are", LSK_TIME(tail->slow_ns),
		      tail->slow.count == 1 ? "" : " on average", LSK_TIME(tail->typical_ns),
		      stage->name, LSK_TIME(stage->typical_ns), LSK_TIME(stage->slow_ns));
}

static void trait_describe(const struct lsk_tail *tail, const struct lsk_trait *trait,
			   lsk_notes *notes)
{
	uint64_t typical = tail->messages->list.count - tail->slow.count;
	g_autofree char *text = lsk_trait_format(tail, trait);

	if (trait->kind == LSK_TRAIT_TIMER)
		lsk_notes_add(
			notes, "Slow messages come about every %s: that is true of %s of the %s.",
			LSK_TIME(trait->ns), LSK_COUNT(trait->slow), LSK_COUNT(tail->slow.count));
	else if (trait->kind != LSK_TRAIT_GROWS)
		lsk_notes_add(
			notes,
			"A message is more often slow if %s: that is true of %s of the %s slow ones, and of %.3g%% of the rest.",
			text, LSK_COUNT(trait->slow), LSK_COUNT(tail->slow.count),
			100.0 * (double)trait->typical / (double)typical);
	if (trait->kind == LSK_TRAIT_GROWS || (trait->kind == LSK_TRAIT_LARGE && !isnan(trait->ns)))
		lsk_notes_add(notes, "Latency grows with %s, by about %.3g ns for each 1.",
			      tail->messages->tags[trait->tag].name, trait->ns);
}

static void sites_describe(const struct lsk_tail *tail, lsk_notes *notes)
{
	for (size_t i = 0; i < LSK_MIN(tail->sites.count, SITES_SHOWN); i++) {
		const struct lsk_tail_site *site = &tail->sites.items[i];
		const char *event = tail->description->events[site->event].name;
		const struct lsk_event_cost *cost = lsk_event_cost_find(event);
		g_autofree char *field = lsk_field_format(site->field);
		char *place;

		if (!site->significant)
			break;
		place = lsk_frame_format_line(site->frame);
		lsk_notes_add(notes,
			      "Slow %s stages %s %s %s%s%s: %s samples of %s in %s messages, where "
			      "typical ones would have %.1f.",
			      tail->messages->stages.list.items[site->stage],
			      cost ? cost->verb : "stand out", site->exact ? "at" : "near", place,
			      field ? ", on " : "", field ?: "", LSK_COUNT(site->samples[1]), event,
			      LSK_COUNT(site->slow_messages),
			      (double)site->samples[1] - site->excess);
		free(place);
	}
}

void lsk_tail_verdict(const struct lsk_tail *tail, lsk_notes *notes)
{
	const struct lsk_flight_summary *flight = tail->messages->flight;

	if (flight && flight->slow_kept < flight->slow) {
		lsk_notes_add(
			notes,
			"%s messages took over %s, but the file has only %s of them, and what follows is of those. %s",
			LSK_COUNT(flight->slow),
			LSK_TIME((double)tail->description->flight_over_ns),
			LSK_COUNT(flight->slow_kept),
			flight->full ?
				"The file reached its size limit: raise --max-size or --keep-over." :
				"The others were not in the recorder's buffer when the file was written.");
		if (!tail->slow.count)
			return;
	}
	if (!tail->slow.count && tail->options.by_time) {
		lsk_notes_add(notes, "No message is slow: the longest took %s.",
			      LSK_TIME(tail->whole.percentiles_ns[LSK_NR_PERCENTILES - 1]));
		return;
	}
	if (!tail->slow.count) {
		lsk_notes_add(notes, "No message is slower than the typical %s.",
			      LSK_TIME(tail->typical_ns));
		return;
	}
	if (tail->slow.count == tail->messages->list.count) {
		lsk_notes_add(notes,
			      "Every message is slow, so there are no typical ones to compare "
			      "them with. The fastest took %s.",
			      LSK_TIME(tail->whole.percentiles_ns[0]));
		return;
	}

	summary_describe(tail, notes);
	findings_describe(tail, notes);
	for (size_t i = 0; i < LSK_MIN(tail->traits.count, TRAITS_SHOWN); i++)
		trait_describe(tail, &tail->traits.items[i], notes);
	sites_describe(tail, notes);
}
