// SPDX-License-Identifier: GPL-2.0
/* A finding in words: its cause and place, then the evidence, and advice only where that backs it. */
#include <inttypes.h>
#include <math.h>

#include "commands/explain/render.h"

/* Fewer reads or writes than this, or larger ones, are not worth a buffer. */
#define MANY_CALLS  1000
#define SMALL_BYTES 1024
/* A branch that goes one way more often than this is a loop's exit, or a rare case. */
#define BIASED_PERCENT 85
#define FIELDS_SHOWN   3

static const struct {
	const char *name;
	const char *title;
} causes[LSK_FOUND_CAUSES] = {
	[LSK_FOUND_POLLING] = { "polling", "Polling" },
	[LSK_FOUND_RUNNING] = { "running", "Running" },
	[LSK_FOUND_KERNEL] = { "kernel", "Other work of the kernel" },
	[LSK_FOUND_SYSCALLS] = { "syscalls", "System calls" },
	[LSK_FOUND_FAULTS] = { "faults", "Page faults" },
	[LSK_FOUND_WAITING] = { "waiting", "Waiting" },
	[LSK_FOUND_LOCK] = { "lock", "Waiting for a lock" },
	[LSK_FOUND_SLEEP] = { "sleep", "Sleeping" },
	[LSK_FOUND_SYNC] = { "sync", "Waiting for a file to be written" },
	[LSK_FOUND_INPUT] = { "input", "Waiting for input or for work" },
	[LSK_FOUND_NO_CPU] = { "no_cpu", "Waiting for a CPU" },
	[LSK_FOUND_SPECULATION] = { "machine_clears", "Machine clears" },
	[LSK_FOUND_MISPREDICTS] = { "mispredicts", "Branch mispredictions" },
	[LSK_FOUND_MEMORY] = { "memory", "Slow loads or stores" },
	[LSK_FOUND_STRIDE] = { "stride", "Cache misses from a stride" },
	[LSK_FOUND_CHASING] = { "pointer_chasing", "Pointer chasing" },
	[LSK_FOUND_STREAMING] = { "streaming", "Streaming through memory" },
	[LSK_FOUND_FALSE_SHARING] = { "false_sharing", "False sharing" },
	[LSK_FOUND_TRUE_SHARING] = { "true_sharing", "Threads write to one variable" },
	[LSK_FOUND_CORE] = { "core", "Stalls in execution" },
	[LSK_FOUND_DIVIDER] = { "divider", "Divisions" },
	[LSK_FOUND_CHAIN] = { "dependency_chain", "A dependency chain" },
	[LSK_FOUND_FRONTEND] = { "frontend", "Stalls in fetch and decode" },
	[LSK_FOUND_FOOTPRINT] = { "code_footprint", "A large code footprint" },
	[LSK_FOUND_INSTRUCTIONS] = { "instructions", "Many instructions" },
	[LSK_FOUND_SCALAR] = { "scalar_loop", "A scalar loop" },
};

const char *lsk_finding_cause_name(const struct lsk_finding *finding)
{
	return causes[finding->cause].name;
}

static bool transfers_are_small(const struct lsk_transfers *transfers)
{
	return transfers->calls >= MANY_CALLS && transfers->bytes / transfers->calls < SMALL_BYTES;
}

static const char *branch_advice(const struct lsk_finding *finding)
{
	if (!finding->has_branch_records)
		return NULL;
	if (finding->is_indirect)
		return "Group the items by where they lead, or handle the commonest case with a direct call.";
	if (finding->taken_percent < BIASED_PERCENT &&
	    finding->taken_percent > 100 - BIASED_PERCENT)
		return "Make it branchless, or sort the data by that condition.";
	return NULL;
}

const char *lsk_finding_advice(const struct lsk_finding *finding)
{
	static const char *const anywhere[LSK_FOUND_CAUSES] = {
		[LSK_FOUND_POLLING] =
			"Mark its messages with <lowskid/stamp.h> or 'record --message', and run 'lowskid tail'.",
		[LSK_FOUND_LOCK] = "Do less under that lock, or give each thread data of its own.",
		[LSK_FOUND_SLEEP] = "Wait for the event itself, or sleep less.",
		[LSK_FOUND_SYNC] = "Sync less often, or leave that to another thread.",
		[LSK_FOUND_STRIDE] =
			"Swap the loops or the layout, so that neighbouring passes use neighbouring bytes.",
		[LSK_FOUND_CHASING] =
			"Keep the items in an array, or allocate them in the order of the walk.",
		[LSK_FOUND_STREAMING] =
			"Make the data smaller, or do more with each piece while it is in the cache.",
		[LSK_FOUND_FALSE_SHARING] =
			"Give each thread's data a cache line of its own, with alignas(64).",
		[LSK_FOUND_TRUE_SHARING] =
			"Let each thread keep a copy, and combine them at the end.",
		[LSK_FOUND_CHAIN] = "Split the work over several independent accumulators.",
		[LSK_FOUND_FOOTPRINT] =
			"Inline and instantiate less, or pack the hot code with profile-guided optimisation or BOLT.",
		[LSK_FOUND_SCALAR] =
			"Let the compiler vectorise it; -fopt-info-vec-missed says why it does not.",
	};
	enum lsk_call_kind call = lsk_place_call(&finding->place);

	switch (finding->cause) {
	case LSK_FOUND_SYSCALLS:
		if (transfers_are_small(&finding->transfers))
			return "Buffer the data, and make fewer and larger calls.";
		return lsk_call_memory_advice(call, true);
	case LSK_FOUND_FAULTS:
		if (!finding->place.own)
			return NULL;
		return call == LSK_CALL_GROW ?
			       lsk_call_memory_advice(call, false) :
			       "Reuse that memory and do not map it anew, or use huge pages.";
	case LSK_FOUND_MISPREDICTS:
		return branch_advice(finding);
	case LSK_FOUND_DIVIDER:
		return finding->loop.divisor_is_fixed ?
			       "Multiply by its reciprocal, or make it a constant." :
			       NULL;
	default:
		return anywhere[finding->cause];
	}
}

static void line_describe(GString *text, const struct lsk_shared_line *line)
{
	const struct lsk_variable *variable = line->users.items[0]->fields.variable;

	g_string_append_printf(
		text,
		" %zu threads use %s of the cache line at 0x%" PRIx64 "%s%s, and it is written.",
		line->threads,
		line->kind == LSK_SHARING_FALSE ? "different bytes" : "the same bytes",
		line->address, variable->known ? ", in " : "",
		variable->known ? variable->name : "");
}

/* Those of the contended line, in its order, or else the instruction's. */
static void fields_describe(GString *text, const struct lsk_finding *finding)
{
	const struct lsk_field *last = finding->field;
	g_autofree char *first = lsk_field_format(last);
	size_t shown = 1;

	if (!first)
		return;
	g_string_append_printf(text, " The data is %s", first);
	for (size_t i = 0; finding->line && i < finding->line->users.count; i++) {
		const struct lsk_field *field = finding->line->users.items[i]->fields.field;
		g_autofree char *name = field != last ? lsk_field_format(field) : NULL;

		if (name && shown++ < FIELDS_SHOWN)
			g_string_append_printf(text, " and %s", name);
		last = field;
	}
	g_string_append_c(text, '.');
}

static void branch_describe(GString *text, const struct lsk_finding *finding)
{
	if (finding->is_indirect)
		g_string_append_printf(text, " Its target is mispredicted %.0f%% of the time.",
				       finding->mispredict_percent);
	else
		g_string_append_printf(
			text,
			" The branch is taken %.0f%% of the time, and %.0f%% of those are mispredicted.",
			finding->taken_percent, finding->mispredict_percent);
}

static void loop_describe(GString *text, const struct lsk_finding *finding)
{
	const struct lsk_loop_traits *loop = &finding->loop;
	enum lsk_finding_cause cause = finding->cause;
	char number[LSK_NUMBER_MAX];

	if (cause == LSK_FOUND_STRIDE)
		g_string_append_printf(
			text, " Each pass moves on by %s bytes, and so needs another cache line.",
			lsk_count_format(number, loop->stride));
	if (cause == LSK_FOUND_CHASING)
		g_string_append(
			text,
			" Each address comes from the load before, so the misses cannot overlap.");
	if (cause == LSK_FOUND_STREAMING)
		g_string_append(text, " It goes through the data in order.");
	if (cause == LSK_FOUND_DIVIDER && loop->divisor_is_fixed)
		g_string_append(text, " The divisor is the same in every pass.");
	if (cause == LSK_FOUND_CHAIN)
		g_string_append_printf(
			text,
			" Each pass of %u instructions waits for the %s of the one before, which takes %u cycles or more in all.",
			loop->instructions, loop->chain_mnemonic, loop->chain_cycles);
	if (cause == LSK_FOUND_SCALAR)
		g_string_append(text, " It goes through its arrays one element at a time.");
}

static void evidence_describe(GString *text, const struct lsk_explanation *explanation,
			      const struct lsk_finding *finding)
{
	const struct lsk_transfers *transfers = &finding->transfers;
	char numbers[2][LSK_NUMBER_MAX];

	if (finding->lacks_samples)
		g_string_append(text, " There are too few samples to say where.");
	/* The period that locates a node grows with the run. */
	if (finding->lacks_samples && !finding->node)
		g_string_append(text, " Run it for longer.");
	if (transfers->calls >= MANY_CALLS)
		g_string_append_printf(
			text, " In all, the program made %s %s, of %s bytes on average.",
			lsk_count_format(numbers[0], transfers->calls),
			strstr(finding->syscall, "write") ? "writes" : "reads",
			lsk_count_format(numbers[1], llround((double)transfers->bytes /
							     (double)transfers->calls)));
	if (finding->cause == LSK_FOUND_FAULTS)
		g_string_append_printf(text, " The program had %s in all.",
				       lsk_count_format(numbers[0], explanation->account->faults));
	if (finding->cause == LSK_FOUND_KERNEL && !explanation->account->has_kernel_samples)
		g_string_append(text, " The kernel was not sampled; with sudo it is.");
	if (finding->cause == LSK_FOUND_FOOTPRINT)
		g_string_append_printf(text, " It runs at least %" PRIu64 " KiB of code.",
				       finding->code_bytes >> 10);
	if (finding->line)
		line_describe(text, finding->line);
	fields_describe(text, finding);
	if (finding->has_branch_records)
		branch_describe(text, finding);
	loop_describe(text, finding);
}

static void node_describe(GString *text, const struct lsk_finding *finding)
{
	const struct lsk_topdown_node *node = finding->node;
	const struct lsk_profile *profile = &finding->location->profile;
	char number[LSK_NUMBER_MAX];

	g_string_append_printf(text, " (%s is %.0f%%", node->source->name, node->percent);
	if (node->doubt)
		g_string_append_printf(text, ", which is uncertain: %s", node->doubt);
	if (finding->event_percent)
		g_string_append_printf(text, "; %.0f%% of the %s samples of %s are here",
				       finding->event_percent,
				       lsk_count_format(number, profile->samples),
				       profile->description->events[0].name);
	g_string_append(text, ".)");
}

static void place_describe(GString *text, const struct lsk_finding *finding)
{
	g_autofree char *place = lsk_place_format(&finding->place), *callee = NULL;

	if (finding->place.callee)
		callee = lsk_symbol_short_name(finding->place.callee->symbol);
	if (finding->syscall && !(callee && g_str_has_suffix(callee, finding->syscall)))
		g_string_append_printf(text, " (%s)", finding->syscall);
	if (finding->is_spread)
		g_string_append(text, place ? ", in many functions under " : ", in many functions");
	else if (place)
		g_string_append(text, finding->place.callee ? ", in " : ", at ");
	g_string_append_printf(text, "%s.", place ?: "");
	for (size_t i = 0; i < LSK_SPREAD_NAMED && finding->parts[i].function; i++) {
		g_autofree char *name = lsk_name_without_templates(finding->parts[i].function);
		bool is_last = i + 1 == LSK_SPREAD_NAMED || !finding->parts[i + 1].function;

		g_string_append_printf(text, "%s %s (%.1f%%)%s", i ? "" : " The largest:", name,
				       finding->percent * finding->parts[i].share,
				       is_last ? "." : ",");
	}
}

static const char *next_command(const struct lsk_explanation *explanation,
				const struct lsk_finding *finding)
{
	if (finding->line)
		return " 'lowskid mem --shared " LSK_EXPLAIN_MEM_CAPTURE "' has its users.";
	if (finding->cause == LSK_FOUND_MEMORY && finding->instruction &&
	    !explanation->skipped[LSK_EXPLAIN_MEM])
		return " 'lowskid mem " LSK_EXPLAIN_MEM_CAPTURE "' has the data.";
	if (finding != explanation->findings.items || explanation->activity != LSK_ACTIVITY_WAITING)
		return "";
	if (explanation->has_switches)
		return " The program is mostly waiting; 'lowskid offcpu " LSK_EXPLAIN_CAPTURE
		       "' has every wait.";
	return " The program is mostly waiting; 'lowskid record --off-cpu' and then 'lowskid offcpu' have every wait.";
}

char *lsk_finding_format(const struct lsk_explanation *explanation,
			 const struct lsk_finding *finding)
{
	const struct lsk_symbol *polls = explanation->polling.symbol;
	GString *text = g_string_new(finding->text ?: causes[finding->cause].title);
	const char *advice = lsk_finding_advice(finding);

	if (finding->cause == LSK_FOUND_NOTE)
		return g_string_free(text, false);
	if (finding->cause == LSK_FOUND_POLLING)
		g_string_append_printf(
			text,
			"%s%s. The program is mostly polling, so a profile of the whole run would show only that.",
			polls ? ", in " : " between its messages", polls ? polls->name : "");
	else
		place_describe(text, finding);
	evidence_describe(text, explanation, finding);
	if (advice)
		g_string_append_printf(text, " %s", advice);
	g_string_append(text, next_command(explanation, finding));
	if (finding->node)
		node_describe(text, finding);
	return g_string_free(text, false);
}

char *lsk_explanation_format_time(const struct lsk_explanation *explanation)
{
	if (isnan(explanation->user_percent))
		return lsk_format("%.2f s.", explanation->seconds);
	return lsk_format("%.2f s: %.0f%% in user mode, %.0f%% in the kernel and %.0f%% waiting.",
			  explanation->seconds, explanation->user_percent,
			  explanation->kernel_percent, explanation->waiting_percent);
}
