// SPDX-License-Identifier: GPL-2.0
/* What to do about a cause. Where that depends on a place which is not known, it says nothing. */
#include "commands/tail/causes/places.h"
#include "commands/tail/render.h"

static const char *unexplained_advice(const struct lsk_tail *tail, double ns)
{
	if (!tail->has_kernel_events)
		return "";
	if (!tail->sampling.least_ns && tail->messages->counters.list.count)
		return "Neither a kernel event nor the counters account for that time. Sample cycles, as record does by default.";
	if (!tail->sampling.least_ns)
		return "No kernel event accounts for that time. Sample cycles, as record does by default, or count with --stamp-counters.";
	if (ns < tail->sampling.least_ns && tail->messages->counters.list.count)
		return "Neither a kernel event nor the counters account for that time, and it is too short for the samples to tell; raise -F.";
	if (ns < tail->sampling.least_ns)
		return "No kernel event accounts for that time, and it is too short for the samples to tell; raise -F, or count with --stamp-counters.";
	if (!tail->sampling.has_kernel)
		return "Neither a kernel event nor the samples account for that time. It may be in the kernel, which was not sampled; 'sudo lowskid record' does that.";
	return "Neither a kernel event nor the samples account for that time, so an SMI or a hypervisor may have had the CPU.";
}

static const char *blocked_advice(enum lsk_call_kind call)
{
	switch (call) {
	case LSK_CALL_LOCK:
		return "Do less under that lock, or keep it off the message's path.";
	case LSK_CALL_FILE:
		return "Leave that file to another thread.";
	case LSK_CALL_SLEEP:
		return "Take that sleep off the message's path.";
	default:
		return "";
	}
}

const char *lsk_advice_for(const struct lsk_tail *tail, const struct lsk_diagnosis *diagnosis)
{
	static const char *const anywhere[LSK_CAUSE_KINDS] = {
		[LSK_CAUSE_QUEUED] =
			"No one long step held up the receiving thread. Look for a burst.",
		[LSK_CAUSE_CACHE] = "Keep that data warm, prefetch it, or pack it closer.",
		[LSK_CAUSE_BRANCH] =
			"Run that path more often to train the predictor, or make it branchless.",
		[LSK_CAUSE_INTERRUPT] =
			"Move the interrupt or its source off this CPU; 'lowskid doctor -C' audits a core.",
		[LSK_CAUSE_SHOOTDOWN] =
			"Stop the process unmapping or protecting memory as it runs, which free() may do.",
		[LSK_CAUSE_OWN] =
			"That is the cost of measuring: record with --quiet-cores, and with a longer period.",
		[LSK_CAUSE_PREEMPTED] =
			"Give the thread a CPU of its own, and pin the other task elsewhere.",
		[LSK_CAUSE_WAKEUP] = "Poll instead of sleeping, or forbid deep idle states.",
	};
	enum lsk_call_kind call = lsk_place_call(&diagnosis->where);
	enum lsk_cause_kind kind = diagnosis->cause->kind;

	switch (kind) {
	case LSK_CAUSE_UNEXPLAINED:
		return unexplained_advice(tail, diagnosis->ns);
	case LSK_CAUSE_QUEUED:
		return tail->messages->flight ? "" : anywhere[kind];
	case LSK_CAUSE_BLOCKED:
		return blocked_advice(call);
	case LSK_CAUSE_FAULT:
		if (!diagnosis->where.own)
			return "";
		return lsk_call_memory_advice(call, kind == LSK_CAUSE_SYSCALL) ?:
			       "Touch that memory at start-up, and keep it with mlockall().";
	case LSK_CAUSE_RUNNING:
	case LSK_CAUSE_SYSCALL:
		return lsk_call_memory_advice(call, kind == LSK_CAUSE_SYSCALL) ?:
			       (call == LSK_CALL_FILE ? blocked_advice(call) : "");
	default:
		return anywhere[kind];
	}
}
