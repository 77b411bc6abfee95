// SPDX-License-Identifier: GPL-2.0
#include "commands/offcpu/render.h"

#include <math.h>

#include "render/flame.h"
#include "render/notes.h"
#include "render/prose.h"

#define PLACE_FRAMES 3

static double ns_of(const struct lsk_offcpu *offcpu, uint64_t ticks)
{
	return (double)ticks * offcpu->ns_per_tick;
}

static void limits_list(const struct lsk_offcpu *offcpu, lsk_notes *notes)
{
	const struct lsk_description *description = offcpu->description;
	char number[LSK_NUMBER_MAX];

	if (description->emulated)
		lsk_notes_add(notes, LSK_PROSE_EMULATED);
	if (description->flight_over_ns)
		lsk_notes_add(
			notes,
			"This is a flight recording. It covers only the time around the messages that it kept, which is not typical of the run, and waits are cut off where that ends.");
	if (offcpu->waits.count && !(description->kernel_events & LSK_KEVENT_STACKS))
		lsk_notes_add(
			notes,
			"The waits have no stacks; 'sudo lowskid record --off-cpu' takes them.");
	if (offcpu->with_cut_stack)
		lsk_notes_add(notes, "%s of the waits have truncated stacks.",
			      lsk_ns_format(number, ns_of(offcpu, offcpu->with_cut_stack)));
	if (offcpu->unwoken)
		lsk_notes_add(
			notes,
			"For %s no wake-up was seen, so the split into blocked and runnable is "
			"unknown. %s",
			lsk_ns_format(number, ns_of(offcpu, offcpu->unwoken)),
			description->from_perf ? "perf's --switch-events records none." :
						 "Record the wakers' CPUs too.");
	if (description->no_wakeups)
		lsk_notes_add(notes, LSK_PROSE_NO_WAKEUPS);
	if (description->some_cpus)
		lsk_notes_add(notes, "Not every CPU was recorded. A thread that ran on another "
				     "seems to have waited meanwhile.");
	if (offcpu->lost_events)
		lsk_notes_add(notes,
			      "%s kernel events were lost, and the waits around them are unknown; "
			      "record with larger rings (-m).",
			      lsk_count_format(number, offcpu->lost_events));
	if (!(description->kernel_events & LSK_KEVENT_IRQ))
		lsk_notes_add(notes,
			      "Interrupts were not recorded; 'sudo lowskid record' has them.");
	if (!(description->kernel_events & LSK_KEVENT_FAULT))
		lsk_notes_add(notes, "Page faults were not recorded; 'lowskid record' has them.");
	if (description->tsc_unstable)
		lsk_notes_add(notes,
			      "The CPUs' TSCs were not in step, so a wait that spans two CPUs "
			      "may be wrong.");
}

static void thread_columns_add(struct lsk_table *table, bool show_pid)
{
	lsk_table_add_column(table, "thread", "Thread");
	lsk_table_add_column(table, "pid", show_pid ? "PID" : NULL);
	lsk_table_add_column(table, "tid", "TID");
}

static void thread_put(struct lsk_table *table, const struct lsk_offcpu_thread *thread)
{
	lsk_table_put_text(table, thread->name);
	if (thread->pid == LSK_ID_HIDDEN)
		lsk_table_put_none(table);
	else
		lsk_table_put_integer(table, thread->pid);
	lsk_table_put_integer(table, thread->tid);
}

static void durations_columns_add(struct lsk_table *table)
{
	lsk_table_add_column(table, "count", "Count");
	lsk_table_add_column(table, "ns", "Time");
	lsk_table_add_column(table, "mean_ns", "Mean");
	lsk_table_add_column(table, "max_ns", "Longest");
}

static void durations_put(struct lsk_table *table, const struct lsk_durations *durations,
			  double ns_per_tick)
{
	double ns = (double)durations->ticks * ns_per_tick;

	lsk_table_put_count(table, durations->count);
	lsk_table_put_ns(table, ns);
	lsk_table_put_ns(table, ns / (double)durations->count);
	lsk_table_put_ns(table, (double)durations->longest * ns_per_tick);
}

static void threads_fill(struct lsk_table *table, const struct lsk_offcpu *offcpu)
{
	thread_columns_add(table, true);
	lsk_table_add_column(table, "on_cpu_ns", "On a CPU");
	lsk_table_add_column(table, "blocked_ns", "Blocked");
	lsk_table_add_column(table, "runnable_ns", "Runnable");
	lsk_table_add_column(table, "unknown_ns",
			     offcpu->off_cpu[LSK_WAIT_UNKNOWN] ? "Unknown" : NULL);
	lsk_table_add_column(table, "switches", "Switches");
	lsk_vec_for_each(thread, &offcpu->threads) {
		thread_put(table, *thread);
		lsk_table_put_ns(table, ns_of(offcpu, (*thread)->on_cpu));
		for (size_t state = 0; state < LSK_WAIT_STATES; state++)
			lsk_table_put_ns(table, ns_of(offcpu, (*thread)->off_cpu[state]));
		lsk_table_put_count(table, (*thread)->switches);
	}
}

/* Fills @frames, root first, and returns how many. They are at most one more than the depth. */
static size_t stack_frames(const struct lsk_stack *stack, struct lsk_flame_frame *frames)
{
	size_t tracing = lsk_wait_stack_tracing(stack), count = 0;

	if (lsk_stack_marker(stack))
		frames[count++] =
			(struct lsk_flame_frame){ lsk_stack_marker(stack), LSK_FLAME_LABEL };
	for (size_t i = stack->depth; i-- > tracing;) {
		const struct lsk_symbol *symbol = stack->frames[i]->symbol;

		frames[count].name = lsk_symbol_label(symbol);
		frames[count++].kind = symbol->object->kernel ? LSK_FLAME_KERNEL : LSK_FLAME_USER;
	}
	return count;
}

/* The whole stack, and then a few of its frames for text. */
static void stack_put(struct lsk_table *table, const struct lsk_stack *stack)
{
	g_autoptr(GString) whole = g_string_new(NULL);
	g_autoptr(GString) place = g_string_new(NULL);

	if (stack) {
		g_autofree struct lsk_flame_frame *frames =
			g_new(struct lsk_flame_frame, stack->depth + 1);
		size_t count = stack_frames(stack, frames), first = lsk_wait_stack_place(stack);

		for (size_t i = 0; i < count; i++)
			g_string_append_printf(whole, "%s%s", i ? ";" : "", frames[i].name);
		for (size_t i = first; i < LSK_MIN(stack->depth, first + PLACE_FRAMES); i++)
			g_string_append_printf(place, "%s%s", i > first ? " < " : "",
					       lsk_symbol_label(stack->frames[i]->symbol));
	}
	lsk_table_put_text(table, stack ? whole->str : NULL);
	lsk_table_put_text(table, stack ? place->str : NULL);
}

static bool wait_is_shown(const struct lsk_offcpu_wait *wait, const struct lsk_offcpu_view *view)
{
	return view->state == LSK_WAIT_STATES || wait->state == view->state;
}

static void waits_fill(struct lsk_table *table, const struct lsk_offcpu *offcpu,
		       const struct lsk_offcpu_view *view)
{
	thread_columns_add(table, false);
	lsk_table_add_column(table, "state", "State");
	lsk_table_add_column(table, "reason", "Reason");
	durations_columns_add(table);
	lsk_table_add_column(table, "by", "Mostly by");
	lsk_table_add_column(table, "stack", NULL);
	lsk_table_add_column(table, NULL, offcpu->with_stack ? "Where" : NULL);
	lsk_vec_for_each(item, &offcpu->waits) {
		const struct lsk_offcpu_wait *wait = *item;

		if (!wait_is_shown(wait, view))
			continue;
		thread_put(table, wait->thread);
		lsk_table_put_text(table, lsk_wait_state_names[wait->state]);
		lsk_table_put_text(table, wait->reason);
		durations_put(table, &wait->time, offcpu->ns_per_tick);
		lsk_table_put_text(table, wait->by);
		stack_put(table, wait->stack);
	}
}

static void interrupts_fill(struct lsk_table *table, const struct lsk_offcpu *offcpu)
{
	lsk_table_add_column(table, "cpu", "CPU");
	lsk_table_add_column(table, "name", "Cause");
	lsk_table_add_column(table, "kind", NULL);
	durations_columns_add(table);
	lsk_table_add_column(table, "percent", "Share");
	lsk_vec_for_each(item, &offcpu->interruptions) {
		const struct lsk_interruption *row = *item;

		lsk_table_put_integer(table, row->cpu);
		lsk_table_put_text(table, row->name);
		lsk_table_put_text(table, lsk_cause_kind_name(row->kind));
		durations_put(table, &row->time, row->timed ? offcpu->ns_per_tick : NAN);
		lsk_table_put_percent(table, row->timed ? row->percent : NAN);
	}
}

const char *const lsk_offcpu_table_names[LSK_OFFCPU_TABLES] = { "threads", "waits", "interrupts" };

static struct lsk_table *table_new(const struct lsk_offcpu *offcpu,
				   const struct lsk_offcpu_view *view, enum lsk_offcpu_table which)
{
	struct lsk_table *table = lsk_table_new(lsk_offcpu_table_names[which]);

	if (which == LSK_OFFCPU_THREADS)
		threads_fill(table, offcpu);
	else if (which == LSK_OFFCPU_WAITS)
		waits_fill(table, offcpu, view);
	else
		interrupts_fill(table, offcpu);
	return table;
}

static void text_print(const struct lsk_offcpu *offcpu, const struct lsk_offcpu_view *view,
		       FILE *out)
{
	static const char *const headings[LSK_OFFCPU_TABLES] = { "Threads", "Where they waited",
								 "What interrupted them" };
	const char *gap = "";

	for (enum lsk_offcpu_table which = 0; which < LSK_OFFCPU_TABLES; which++) {
		struct lsk_table *table;

		if (view->table != LSK_OFFCPU_TABLES && view->table != which)
			continue;
		fprintf(out, "%s%s\n", gap, headings[which]);
		gap = "\n";
		if ((which == LSK_OFFCPU_WAITS && !offcpu->waits.count) ||
		    (which == LSK_OFFCPU_INTERRUPTS && !offcpu->interruptions.count)) {
			fputs("None was recorded.\n", out);
			continue;
		}
		table = table_new(offcpu, view, which);
		/* Its rows are by CPU, so a cut would hide whole CPUs. */
		lsk_table_set_limit(table, which == LSK_OFFCPU_INTERRUPTS ? 0 : view->limit);
		lsk_table_print(table, LSK_OUTPUT_TEXT, out);
		lsk_table_free(table);
	}
}

static void data_print(const struct lsk_offcpu *offcpu, const struct lsk_offcpu_view *view,
		       const lsk_notes *limits, enum lsk_output_format format, FILE *out)
{
	static const char *const keys[LSK_WAIT_STATES] = { "blocked_ns", "runnable_ns",
							   "unknown_ns" };
	bool all = view->table == LSK_OFFCPU_TABLES;
	struct lsk_table *table = table_new(offcpu, view, all ? LSK_OFFCPU_WAITS : view->table);

	for (size_t state = 0; state < LSK_WAIT_STATES; state++)
		lsk_table_set_field(table, keys[state],
				    lsk_json_real(ns_of(offcpu, offcpu->off_cpu[state])));
	lsk_table_set_field(table, "lost", lsk_json_count(offcpu->lost_events));
	lsk_table_set_field(table, "emulated", json_boolean(offcpu->description->emulated));
	lsk_table_set_field(table, "limits", lsk_notes_to_json(limits));
	for (enum lsk_offcpu_table which = 0; all && which < LSK_OFFCPU_TABLES; which++) {
		struct lsk_table *other;

		if (which == LSK_OFFCPU_WAITS)
			continue;
		other = table_new(offcpu, view, which);
		lsk_table_set_field(table, lsk_offcpu_table_names[which], lsk_table_to_json(other));
		lsk_table_free(other);
	}
	lsk_table_print(table, format, out);
	lsk_table_free(table);
}

/* The thread is the root, and the kind of wait the leaf. */
static void wait_draw(struct lsk_flame *flame, const struct lsk_offcpu *offcpu,
		      const struct lsk_offcpu_wait *wait)
{
	g_autofree struct lsk_flame_frame *frames =
		lsk_alloc_array((wait->stack ? wait->stack->depth : 0) + 3, sizeof(*frames));
	g_autofree char *leaf =
		lsk_format("[%s: %s]", lsk_wait_state_names[wait->state], wait->reason);
	size_t count = 0;

	frames[count++] = (struct lsk_flame_frame){ wait->thread->name, LSK_FLAME_LABEL };
	if (wait->stack)
		count += stack_frames(wait->stack, frames + count);
	frames[count++] = (struct lsk_flame_frame){ leaf, LSK_FLAME_LABEL };
	lsk_flame_add(flame, frames, count,
		      (uint64_t)LSK_MIN(round(ns_of(offcpu, wait->time.ticks)), 0x1p63), 0);
}

static void flame_print(const struct lsk_offcpu *offcpu, const struct lsk_offcpu_view *view,
			const lsk_notes *limits, bool folded, FILE *out)
{
	struct lsk_flame_style style = { .title = "Time off the CPU", .unit = "ns" };
	g_autoptr(GString) subtitle = g_string_new(NULL);
	struct lsk_flame *flame = lsk_flame_new();

	lsk_vec_for_each(wait, &offcpu->waits) {
		if (wait_is_shown(*wait, view))
			wait_draw(flame, offcpu, *wait);
	}
	lsk_vec_for_each(text, limits)
		g_string_append_printf(subtitle, "%s%s", subtitle->len ? "\n" : "", *text);
	style.subtitle = subtitle->len ? subtitle->str : NULL;
	if (folded)
		lsk_flame_print_folded(flame, false, out);
	else
		lsk_flame_print_svg(flame, &style, out);
	lsk_flame_free(flame);
}

void lsk_offcpu_print(const struct lsk_offcpu *offcpu, const struct lsk_offcpu_view *view,
		      enum lsk_output_format format, FILE *out)
{
	g_auto(lsk_notes) limits = { 0 };

	limits_list(offcpu, &limits);
	if (format == LSK_OUTPUT_TEXT) {
		text_print(offcpu, view, out);
		lsk_notes_print(&limits, "\nLimits\n", out);
		return;
	}
	for (size_t i = 0; format != LSK_OUTPUT_JSON && i < limits.count; i++)
		lsk_note("%s", limits.items[i]);
	if (format == LSK_OUTPUT_JSON || format == LSK_OUTPUT_CSV)
		data_print(offcpu, view, &limits, format, out);
	else
		flame_print(offcpu, view, &limits, format == LSK_OUTPUT_FOLDED, out);
}
