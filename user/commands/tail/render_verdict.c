// SPDX-License-Identifier: GPL-2.0
/* The sentences of a tail report. */
#include <inttypes.h>
#include <math.h>

#include "commands/tail/render.h"
#include "format/native/flight_summary.h"
#include "query/span_names.h"
#include "render/prose.h"

#define GROUPS_SHOWN 6
#define TRAITS_SHOWN 3
#define SITES_SHOWN  2

/* Each lasts to the end of its block. */
#define COUNT(count) lsk_count_format((char[LSK_NUMBER_MAX]){ 0 }, count)
#define TIME(ns)     lsk_ns_format((char[LSK_NUMBER_MAX]){ 0 }, ns)

char *lsk_place_format(const struct lsk_frame *frame)
{
	const char *line = lsk_frame_source_line(frame);

	if (!line)
		return lsk_frame_format(frame);
	return lsk_format("%s (%s)", lsk_symbol_label(frame->symbol), line);
}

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
				  TIME(trait->ns));
	case LSK_TRAIT_IDLE:
		return lsk_format("it is the first after an idle gap of %s or more",
				  TIME(trait->ns));
	case LSK_TRAIT_BURST:
		return lsk_format("it came in a burst, %" PRIu64 " messages within %s",
				  trait->value + 1, TIME(trait->ns));
	case LSK_TRAIT_LARGE:
		return lsk_format("%s is large, %.15g or more", tag->name, trait->bound);
	case LSK_TRAIT_SMALL:
		return lsk_format("%s is small, %.15g or less", tag->name, trait->bound);
	case LSK_TRAIT_PERIOD:
		return lsk_format("it is every %" PRIu64 "%s message%s%s", trait->value,
				  ordinal_suffix(trait->value),
				  isnan(trait->ns) ? "" : ", or one in about ",
				  isnan(trait->ns) ? "" : TIME(trait->ns));
	default:
		return lsk_format("it passed CPU %" PRIu64, trait->value);
	}
}

static const char *advice_for(const struct lsk_tail *tail, const struct lsk_cause *cause)
{
	static const char *const advice[LSK_CAUSE_KINDS] = {
		[LSK_CAUSE_UNEXPLAINED] =
			"No kernel event accounts for that time, so it is the program's own work or stalls, an SMI or a hypervisor. Sample with -e cycles:pp,cache-misses:pp, "
			"or count with --stamp-counters.",
		[LSK_CAUSE_QUEUED] =
			"The message waited while the receiving thread was busy. Look for a burst, or a slow message just before.",
		[LSK_CAUSE_RUNNING] = "The program's own code ran for longer; --flame shows where.",
		[LSK_CAUSE_CACHE] = "Keep that data warm, prefetch it, or pack it closer.",
		[LSK_CAUSE_BRANCH] =
			"Run that path more often to train the predictor, or make it branchless.",
		[LSK_CAUSE_FAULT] = "Touch that memory at start-up, and keep it with mlockall().",
		[LSK_CAUSE_INTERRUPT] = "Move the interrupt or its source off this CPU; "
					"'lowskid doctor -C' audits a core.",
		[LSK_CAUSE_SHOOTDOWN] =
			"Stop the process unmapping or protecting memory as it runs, "
			"which free() may do.",
		[LSK_CAUSE_OWN] =
			"That is the cost of measuring: record with --quiet-cores, and with a longer period.",
		[LSK_CAUSE_SYSCALL] = "Move the call off the message's path.",
		[LSK_CAUSE_PREEMPTED] = "Give the thread a CPU of its own, and pin the other task "
					"elsewhere.",
		[LSK_CAUSE_BLOCKED] = "The thread slept, as for a lock: shorten what it waits for, "
				      "or take that off the message's path.",
		[LSK_CAUSE_WAKEUP] = "Poll instead of sleeping, or forbid deep idle states.",
	};

	if (cause->kind == LSK_CAUSE_UNEXPLAINED && !tail->has_kernel_events)
		return "";
	return advice[cause->kind];
}

static void group_describe(const struct lsk_tail *tail, const struct lsk_tail_group *group,
			   lsk_notes *notes)
{
	const char *stage = tail->messages->stages.list.items[group->stage];
	g_autofree char *id = lsk_message_id_format(tail->messages, group->slowest);
	g_autofree char *place = group->cause->where ? lsk_place_format(group->cause->where) : NULL;
	const char *advice = advice_for(tail, group->cause);
	bool known = group->cause->kind != LSK_CAUSE_UNEXPLAINED;

	lsk_notes_add(notes, "%s message%s lost %s%s in %s%s%s%s%s.%s%s See --message %s.",
		      COUNT(group->messages), group->messages > 1 ? "s" : "", TIME(group->cause_ns),
		      group->messages > 1 ? " each" : "", stage, known ? ": " : "",
		      known ? group->cause->name : "", place ? ", mostly at " : "", place ?: "",
		      *advice ? " " : "", advice, id);
}

static void summary_describe(const struct lsk_tail *tail, lsk_notes *notes)
{
	const struct lsk_tail_stage *stage = &tail->stages.items[tail->by_growth[0]];

	lsk_notes_add(notes,
		      "%s of %s messages %s slow: %s%s, where a typical one takes %s. "
		      "The stage that grew most is %s, from %s to %s.",
		      COUNT(tail->slow.count), COUNT(tail->whole.count),
		      tail->slow.count == 1 ? "is" : "are", TIME(tail->slow_ns),
		      tail->slow.count == 1 ? "" : " on average", TIME(tail->typical_ns),
		      stage->name, TIME(stage->typical_ns), TIME(stage->slow_ns));
}

static void findings_describe(const struct lsk_tail *tail, lsk_notes *notes)
{
	uint64_t typical = tail->messages->list.count - tail->slow.count;

	for (size_t i = 0; i < LSK_MIN(tail->traits.count, TRAITS_SHOWN); i++) {
		const struct lsk_trait *trait = &tail->traits.items[i];
		g_autofree char *text = lsk_trait_format(tail, trait);

		lsk_notes_add(
			notes,
			"A message is more often slow if %s: that is true of %s of the %s slow ones, and of %.3g%% of the rest.",
			text, COUNT(trait->slow), COUNT(tail->slow.count),
			100.0 * (double)trait->typical / (double)typical);
	}
	for (size_t i = 0; i < LSK_MIN(tail->sites.count, SITES_SHOWN); i++) {
		const struct lsk_tail_site *site = &tail->sites.items[i];
		const char *event = tail->description->events[site->event].name;
		const struct lsk_event_cost *cost = lsk_event_cost_find(event);
		char *place;

		if (!site->significant)
			break;
		place = lsk_place_format(site->frame);
		lsk_notes_add(notes,
			      "Slow %s stages %s %s %s: %s samples of %s in %s messages, where "
			      "typical ones would have %.1f.",
			      tail->messages->stages.list.items[site->stage],
			      cost ? cost->verb : "stand out", site->exact ? "at" : "near", place,
			      COUNT(site->samples[1]), event, COUNT(site->slow_messages),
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
			COUNT(flight->slow), TIME((double)tail->description->flight_over_ns),
			COUNT(flight->slow_kept),
			flight->full ?
				"The file reached its size limit: raise --max-size or --keep-over." :
				"The others were not in the recorder's buffer when the file was written.");
		if (!tail->slow.count)
			return;
	}
	if (!tail->slow.count && tail->options.by_time) {
		lsk_notes_add(notes, "No message is slow: the longest took %s.",
			      TIME(tail->whole.percentiles_ns[LSK_NR_PERCENTILES - 1]));
		return;
	}
	if (!tail->slow.count) {
		lsk_notes_add(notes, "No message is slower than the typical %s.",
			      TIME(tail->typical_ns));
		return;
	}
	if (tail->slow.count == tail->messages->list.count) {
		lsk_notes_add(notes,
			      "Every message is slow, so there are no typical ones to compare "
			      "them with. The fastest took %s.",
			      TIME(tail->whole.percentiles_ns[0]));
		return;
	}

	summary_describe(tail, notes);
	for (size_t i = 0; i < LSK_MIN(tail->groups.count, GROUPS_SHOWN); i++) {
		/* The small ones are in the table. */
		if (!i || 20 * tail->groups.items[i].messages >= tail->examined[1])
			group_describe(tail, &tail->groups.items[i], notes);
	}
	findings_describe(tail, notes);
}

static void capture_limits(const struct lsk_tail *tail, lsk_notes *notes)
{
	const struct lsk_description *description = tail->description;

	if (description->emulated)
		lsk_notes_add(notes,
			      "The CPU was emulated, so no figure says anything about silicon.");
	if (tail->messages->flight)
		lsk_notes_add(
			notes,
			"This is a flight recording. Percentiles are of the whole run, up to 0.8%% high, and "
			"unknown by stage. The typical figures come from %s messages picked at random%s. Idle gaps, "
			"bursts, periods and cold tags are not looked for.",
			COUNT(tail->messages->list.count - tail->slow.count),
			tail->messages->flight->full ? " before the file was full" : "");
	if (!tail->has_kernel_events)
		lsk_notes_add(notes,
			      "This capture has no kernel events, so it is unknown whether "
			      "interrupts, page faults, preemption or blocking took the time. %s",
			      *description->driver ?
				      "Record them too, the scheduler's included." :
				      "'lowskid record' takes them, without --stamps-only.");
	else if (!(description->kernel_events & LSK_KEVENT_IRQ))
		lsk_notes_add(
			notes,
			"Interrupts were not recorded, so their time is unexplained; 'sudo lowskid record' has them.");
	if (description->no_wakeups)
		lsk_notes_add(notes, LSK_PROSE_NO_WAKEUPS);
	if (description->clock_error_ns)
		lsk_notes_add(notes, LSK_PROSE_CLOCK_ERROR, description->clock_error_ns);
	if (tail->has_kernel_events && !(description->kernel_events & LSK_KEVENT_FAULT))
		lsk_notes_add(notes,
			      "Page faults were not recorded, so their time is unexplained.");
	if (!description->nr_events && !tail->messages->counters.list.count)
		lsk_notes_add(notes,
			      "There are no samples and no counters, so cache misses and the "
			      "code that ran are unknown.");
	if (tail->messages->counters.list.count && !tail->has_kernel_events)
		lsk_notes_add(
			notes,
			"The stamps' counters are not shown, because without the scheduler's events they may include other threads.");
	if (tail->options.focus)
		return;
	lsk_vec_for_each(stage, &tail->stages) {
		for (int slow = 0; slow < 2; slow++) {
			if (stage->counts[slow].biased)
				lsk_notes_add(
					notes,
					"The %s messages' counters in %s are not shown: %s passes that ran long "
					"lost their CPU, and the others would understate them.",
					slow ? "slow" : "typical", stage->name,
					COUNT(stage->counts[slow].left_out));
		}
	}
	if (tail->with_unseen_time)
		lsk_notes_add(notes,
			      "%s slow messages spent time where no kernel event saw them, such "
			      "as on a CPU outside the capture. That time is unexplained.",
			      COUNT(tail->with_unseen_time));
	if (tail->with_smi)
		lsk_notes_add(notes,
			      "An SMI, which cannot be timed, may have fallen in %s slow messages.",
			      COUNT(tail->with_smi));
	if (tail->with_frequency_change)
		lsk_notes_add(notes, "The CPU changed its frequency during %s slow messages.",
			      COUNT(tail->with_frequency_change));
}

void lsk_tail_limits(const struct lsk_tail *tail, lsk_notes *notes)
{
	if (tail->description)
		capture_limits(tail, notes);
	else
		lsk_notes_add(
			notes,
			"Timestamps alone show only which stage grew. Whether interrupts, page "
			"faults, preemption, blocking or cache misses took the time is unknown; "
			"'lowskid record' can tell.");

	lsk_vec_for_each(cause, &tail->causes) {
		if ((*cause)->kind == LSK_CAUSE_CACHE || (*cause)->kind == LSK_CAUSE_BRANCH)
			lsk_notes_add(
				notes,
				"The time of %s is not measured but estimated, from their number and the most that one can cost.",
				(*cause)->name);
	}
	if (tail->options.focus)
		return;
	if (tail->examined[1] < tail->slow.count)
		lsk_notes_add(notes,
			      "Causes and samples come from %s of the slow messages, picked at "
			      "random.",
			      COUNT(tail->examined[1]));
	if (tail->slow.count && tail->episodes < 10)
		lsk_notes_add(
			notes,
			"The slow messages come in %" PRIu64
			" separate run%s, too few to find a pattern in. Record for longer, or lower --percentile.",
			tail->episodes, tail->episodes == 1 ? "" : "s");
	if (tail->messages->incomplete)
		lsk_notes_add(notes,
			      "%s messages are left out, as they lack a beginning, an end or a "
			      "stamp between.",
			      COUNT(tail->messages->incomplete));
}

void lsk_messages_warnings(const struct lsk_messages *messages, lsk_notes *notes)
{
	if (messages->dropped)
		lsk_notes_add(
			notes,
			"%s stamps were dropped because their ring was full, so the tail may be worse than it looks; raise 'slots' in lsk_stamp_config",
			COUNT(messages->dropped));
	if (messages->unreached)
		lsk_notes_add(
			notes,
			"the recorder could not reach %s stamp rings, whose messages are missing",
			COUNT(messages->unreached));
	if (messages->invalid)
		lsk_notes_add(notes, "%s stamps were corrupt, and messages may be missing there",
			      COUNT(messages->invalid));
	if (messages->disordered)
		lsk_notes_add(notes,
			      "%s stamps are out of order: the CPUs' TSCs are not in step, or a "
			      "thread stamps a message after handing it over",
			      COUNT(messages->disordered));
	if (messages->early)
		lsk_notes_add(
			notes,
			"%s arrival times lie after the stamp that gave them, and count as no wait; check the clock that lsk_stamp_begin_at() is given",
			COUNT(messages->early));
	if (messages->ambiguous)
		lsk_notes_add(notes,
			      "%s stamps fit several messages in flight; give those different ids",
			      COUNT(messages->ambiguous));
}

void lsk_tail_warnings(const struct lsk_tail *tail, lsk_notes *notes)
{
	lsk_messages_warnings(tail->messages, notes);
	if (tail->description && tail->description->tsc_unstable)
		lsk_notes_add(notes,
			      "the kernel found the CPUs' TSCs not in step, so times that span "
			      "two CPUs may be wrong");
	if (tail->contradicted)
		lsk_notes_add(
			notes,
			"%s stamps come from a thread that the kernel events show as off its CPU: "
			"it ran outside the recorded CPUs, or the TSCs are not in step",
			COUNT(tail->contradicted));
	if (tail->options.focus ? tail->focus_lost_events : tail->with_lost_events)
		lsk_notes_add(notes,
			      "kernel events were lost inside %s %s, and that time is unexplained; "
			      "record with larger rings",
			      tail->options.focus ? "this" : COUNT(tail->with_lost_events),
			      tail->options.focus ? "message" : "slow messages");
}

char *lsk_gate_format(const struct lsk_tail_gate *gate, const struct lsk_messages *messages)
{
	const char *why = "some stamps were corrupt";

	if (gate->passed || gate->exceeded)
		return lsk_format("%s is %s: it is %s", gate->text,
				  gate->passed ? "met" : "exceeded", TIME(gate->ns));
	if (gate->missing != LSK_MISSING_UNKNOWN)
		return lsk_format("%s fails: it is %s for the %s whole messages, but up to %s more "
				  "are unfinished or lost%s, and they could take it over the limit",
				  gate->text, TIME(gate->ns), COUNT(gate->messages),
				  COUNT(gate->missing),
				  messages->dropped ? " with the dropped stamps" : "");
	if (messages->cut_short)
		why = "the file is cut short or damaged";
	else if (messages->unreached)
		why = "the recorder could not reach some stamp rings";
	else if (messages->flight && !messages->invalid)
		why = "this flight recording did not count the unfinished ones";
	return lsk_format(
		"%s fails: it is %s for the %s whole messages, but %s, so any number may be missing",
		gate->text, TIME(gate->ns), COUNT(gate->messages), why);
}
