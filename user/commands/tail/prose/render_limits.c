// SPDX-License-Identifier: GPL-2.0
/* What a tail report cannot tell, and what is wrong with its data. */
#include <inttypes.h>

#include "commands/tail/render.h"
#include "format/native/flight_summary.h"
#include "render/prose.h"

#define MEDIAN		    1 /* Of lsk_percentiles. */
#define PROBES_IN_STAGE_MIN 10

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
			LSK_COUNT(tail->messages->list.count - tail->slow.count),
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
	if (json_is_true(json_object_get(json_object_get(description->json, "messages"), "is_go")))
		lsk_notes_add(
			notes,
			"Causes and culprits are those of a thread. While a message's goroutine was parked, they are other goroutines' or the scheduler's.");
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
	if (tail->focus)
		return;
	lsk_vec_for_each(stage, &tail->stages) {
		for (int slow = 0; slow < 2; slow++) {
			if (stage->counts[slow].biased)
				lsk_notes_add(
					notes,
					"The %s messages' counters in %s are not shown: %s passes that ran long "
					"lost their CPU or were throttled, and the others would understate them.",
					slow ? "slow" : "typical", stage->name,
					LSK_COUNT(stage->counts[slow].left_out));
		}
	}
	if (tail->with_unseen_time)
		lsk_notes_add(notes,
			      "%s slow messages spent time where no kernel event saw them, such "
			      "as on a CPU outside the capture. That time is unexplained.",
			      LSK_COUNT(tail->with_unseen_time));
	if (tail->with_smi)
		lsk_notes_add(notes,
			      "An SMI, which cannot be timed, may have fallen in %s slow messages.",
			      LSK_COUNT(tail->with_smi));
	if (tail->with_frequency_change)
		lsk_notes_add(notes, "The CPU changed its frequency during %s slow messages.",
			      LSK_COUNT(tail->with_frequency_change));
}

void lsk_tail_limits(const struct lsk_tail *tail, lsk_notes *notes)
{
	bool has_calls = false;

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
		has_calls |= (*cause)->kind == LSK_CAUSE_SYSCALL;
	}
	if (has_calls && tail->description &&
	    !(tail->description->kernel_events & LSK_KEVENT_SYSCALL))
		lsk_notes_add(
			notes,
			"The time of system calls is estimated from their samples; 'record -K default,syscall' measures it.");
	if (tail->focus)
		return;
	if (tail->examined[1] < tail->slow.count)
		lsk_notes_add(notes,
			      "Causes and samples come from %s of the slow messages, picked at "
			      "random.",
			      LSK_COUNT(tail->examined[1]));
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
			      LSK_COUNT(tail->messages->incomplete));
}

void lsk_messages_warnings(const struct lsk_messages *messages, lsk_notes *notes)
{
	if (messages->dropped)
		lsk_notes_add(
			notes,
			"%s stamps were dropped because their ring was full, so the tail may be worse than it looks; %s",
			LSK_COUNT(messages->dropped),
			messages->probe_ns ? "probe functions that are called less often" :
					     "raise 'slots' in lsk_stamp_config");
	if (messages->unreached)
		lsk_notes_add(
			notes,
			"the recorder could not reach %s stamp rings, whose messages are missing",
			LSK_COUNT(messages->unreached));
	if (messages->invalid)
		lsk_notes_add(notes, "%s stamps were corrupt, and messages may be missing there",
			      LSK_COUNT(messages->invalid));
	if (messages->disordered)
		lsk_notes_add(notes,
			      "%s stamps are out of order: the CPUs' TSCs are not in step, or a "
			      "thread stamps a message after handing it over",
			      LSK_COUNT(messages->disordered));
	if (messages->early)
		lsk_notes_add(
			notes,
			"%s arrival times lie after the stamp that gave them, and count as no wait; check the clock that lsk_stamp_begin_at() is given",
			LSK_COUNT(messages->early));
	if (messages->ambiguous)
		lsk_notes_add(notes,
			      "%s stamps fit several messages in flight; give those different ids",
			      LSK_COUNT(messages->ambiguous));
}

static void probes_warn(const struct lsk_tail *tail, lsk_notes *notes)
{
	double probe_ns = tail->messages->probe_ns;

	lsk_vec_for_each(stage, &tail->stages) {
		double ns =
			stage->all.count ? stage->all.percentiles_ns[MEDIAN] : stage->typical_ns;

		if (probe_ns && ns < PROBES_IN_STAGE_MIN * probe_ns)
			lsk_notes_add(
				notes,
				"a probe costs %s, which is over a tenth of the %s that %s takes; name longer functions, or record with --pt",
				LSK_TIME(probe_ns), LSK_TIME(ns), stage->name);
	}
}

void lsk_tail_warnings(const struct lsk_tail *tail, lsk_notes *notes)
{
	lsk_messages_warnings(tail->messages, notes);
	probes_warn(tail, notes);
	if (tail->description && tail->description->tsc_unstable)
		lsk_notes_add(notes,
			      "the kernel found the CPUs' TSCs not in step, so times that span "
			      "two CPUs may be wrong");
	if (tail->contradicted)
		lsk_notes_add(
			notes,
			"%s stamps come from a thread that the kernel events show as off its CPU: "
			"it ran outside the recorded CPUs, or the TSCs are not in step",
			LSK_COUNT(tail->contradicted));
	if (tail->focus ? tail->focus->lost_events : tail->with_lost_events)
		lsk_notes_add(notes,
			      "kernel events were lost inside %s %s, and that time is unexplained; "
			      "record with larger rings",
			      tail->focus ? "this" : LSK_COUNT(tail->with_lost_events),
			      tail->focus ? "message" : "slow messages");
}

char *lsk_gate_format(const struct lsk_tail_gate *gate, const struct lsk_messages *messages)
{
	const char *why = "some stamps were corrupt";

	if (gate->passed || gate->exceeded)
		return lsk_format("%s is %s: it is %s", gate->text,
				  gate->passed ? "met" : "exceeded", LSK_TIME(gate->ns));
	if (gate->missing != LSK_MISSING_UNKNOWN)
		return lsk_format("%s fails: it is %s for the %s whole messages, but up to %s more "
				  "are unfinished or lost%s, and they could take it over the limit",
				  gate->text, LSK_TIME(gate->ns), LSK_COUNT(gate->messages),
				  LSK_COUNT(gate->missing),
				  messages->dropped ? " with the dropped stamps" : "");
	if (messages->cut_short)
		why = "the file is cut short or damaged";
	else if (messages->unreached)
		why = "the recorder could not reach some stamp rings";
	else if (messages->flight && !messages->invalid)
		why = "this flight recording did not count the unfinished ones";
	return lsk_format(
		"%s fails: it is %s for the %s whole messages, but %s, so any number may be missing",
		gate->text, LSK_TIME(gate->ns), LSK_COUNT(gate->messages), why);
}
