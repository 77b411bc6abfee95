// SPDX-License-Identifier: GPL-2.0
#include "commands/offcpu/render.h"

#include <math.h>

#include "commands/tail/render.h"
#include "render/flame.h"
#include "render/prose.h"

#define PLACE_FRAMES 3

#define prose_add(prose, ...) lsk_vec_push(prose, lsk_format(__VA_ARGS__))

static double ns_of(const struct lsk_offcpu *offcpu, uint64_t ticks)
{
	return (double)ticks * offcpu->ns_per_tick;
}

/* Frees *@text, which may be NULL. */
static void text_append(char **text, const char *separator, const char *more)
{
	char *before = *text;

	*text = before ? lsk_format("%s%s%s", before, separator, more) : lsk_strdup(more);
	free(before);
}

static void limits_list(const struct lsk_offcpu *offcpu, lsk_prose *prose)
{
	const struct lsk_description *description = offcpu->description;
	char number[LSK_NUMBER_MAX];

	if (description->emulated)
		prose_add(prose, LSK_PROSE_EMULATED);
	if (description->flight_over_ns)
		prose_add(prose,
			  "This is a flight recording. Only the time in its windows counts, "
			  "which is not typical of the run, and waits are cut at their edges.");
	if (offcpu->waits.count && !(description->kernel_events & LSK_KEVENT_STACKS))
		prose_add(prose,
			  "The waits have no stacks; 'lowskid record --off-cpu' takes them.");
	if (offcpu->with_cut_stack)
		prose_add(prose, "%s of the waits have stacks that lack their outer callers.",
			  lsk_ns_format(number, ns_of(offcpu, offcpu->with_cut_stack)));
	if (offcpu->unwoken)
		prose_add(prose,
			  "For %s no wake-up was seen, so the split into blocked and runnable is "
			  "unknown. %s",
			  lsk_ns_format(number, ns_of(offcpu, offcpu->unwoken)),
			  description->from_perf ? "perf's switches do not come with any." :
						   "Record the wakers' CPUs too.");
	if (description->some_cpus)
		prose_add(prose, "Not every CPU was recorded. A thread that ran on another "
				 "seems to have waited meanwhile.");
	if (offcpu->lost_events)
		prose_add(prose,
			  "%s kernel events were lost, and the waits around them are unknown; "
			  "record with larger rings (-m).",
			  lsk_count_format(number, offcpu->lost_events));
	if (!(description->kernel_events & LSK_KEVENT_IRQ))
		prose_add(prose, "Interrupts were not recorded; 'lowskid record' has them.");
	if (!(description->kernel_events & LSK_KEVENT_FAULT))
		prose_add(prose, "Page faults were not recorded; 'lowskid record' has them.");
	if (description->tsc_unstable)
		prose_add(prose, "The CPUs' TSCs were not in step, so a wait that spans two CPUs "
				 "may be wrong.");
}

static void limits_warn(const struct lsk_offcpu *offcpu)
{
	lsk_prose limits = { 0 };

	limits_list(offcpu, &limits);
	lsk_vec_for_each(text, &limits)
		lsk_note("%s", *text);
	lsk_prose_free(&limits);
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

static void threads_fill(struct lsk_table *table, const struct lsk_offcpu *offcpu,
			 const struct lsk_offcpu_view *view)
{
	(void)view;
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

/* The innermost frame worth naming: the program's call into libc, or the scheduler's caller. */
static size_t stack_place(const struct lsk_stack *stack)
{
	size_t user = 0, at;

	while (user < stack->depth && stack->frames[user]->symbol->object->kernel)
		user++;
	for (at = user; at < stack->depth; at++) {
		if (strncmp(stack->frames[at]->symbol->object->name, "libc.so", 7) != 0)
			return at - (at > user);
	}
	if (user < stack->depth)
		return user;
	at = lsk_wait_stack_tracing(stack);
	while (at + 1 < stack->depth && strstr(stack->frames[at]->symbol->name, "sched"))
		at++;
	return at;
}

/* The whole stack, and then a few of its frames for text. */
static void stack_put(struct lsk_table *table, const struct lsk_stack *stack)
{
	char *whole = NULL, *place = NULL;

	if (stack) {
		struct lsk_flame_frame *frames = lsk_alloc_array(stack->depth + 1, sizeof(*frames));
		size_t count = stack_frames(stack, frames), first = stack_place(stack);

		for (size_t i = 0; i < count; i++)
			text_append(&whole, ";", frames[i].name);
		for (size_t i = first; i < LSK_MIN(stack->depth, first + PLACE_FRAMES); i++)
			text_append(&place, " < ", lsk_symbol_label(stack->frames[i]->symbol));
		free(frames);
	}
	lsk_table_put_text(table, whole);
	lsk_table_put_text(table, place);
	free(whole);
	free(place);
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
		lsk_table_put_text(table, lsk_wait_state_name(wait->state));
		lsk_table_put_text(table, wait->reason);
		durations_put(table, &wait->time, offcpu->ns_per_tick);
		lsk_table_put_text(table, wait->by);
		stack_put(table, wait->stack);
	}
}

static void interrupts_fill(struct lsk_table *table, const struct lsk_offcpu *offcpu,
			    const struct lsk_offcpu_view *view)
{
	(void)view;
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

static const struct {
	const char *name;
	const char *heading;
	void (*fill)(struct lsk_table *table, const struct lsk_offcpu *offcpu,
		     const struct lsk_offcpu_view *view);
} tables[LSK_OFFCPU_TABLES] = {
	[LSK_OFFCPU_THREADS] = { "threads", "Threads", threads_fill },
	[LSK_OFFCPU_WAITS] = { "waits", "Where they waited", waits_fill },
	[LSK_OFFCPU_INTERRUPTS] = { "interrupts", "What interrupted them", interrupts_fill },
};

int lsk_offcpu_table_parse(const char *text, enum lsk_offcpu_table *table)
{
	for (*table = 0; *table < LSK_OFFCPU_TABLES; ++*table) {
		if (strcmp(text, tables[*table].name) == 0)
			return 0;
	}
	return lsk_fail(LSK_ERR_USAGE, "--table takes threads, waits or interrupts, not '%s'",
			text);
}

int lsk_wait_state_parse(const char *text, enum lsk_wait_state *state)
{
	for (*state = 0; *state < LSK_WAIT_STATES; ++*state) {
		if (strcmp(text, lsk_wait_state_name(*state)) == 0)
			return 0;
	}
	return lsk_fail(LSK_ERR_USAGE, "--state takes blocked, runnable or unknown, not '%s'",
			text);
}

static struct lsk_table *table_new(const struct lsk_offcpu *offcpu,
				   const struct lsk_offcpu_view *view, enum lsk_offcpu_table which)
{
	struct lsk_table *table = lsk_table_new(tables[which].name);

	tables[which].fill(table, offcpu, view);
	return table;
}

static void text_print(const struct lsk_offcpu *offcpu, const struct lsk_offcpu_view *view,
		       FILE *out)
{
	lsk_prose limits = { 0 };
	const char *gap = "";

	for (enum lsk_offcpu_table which = 0; which < LSK_OFFCPU_TABLES; which++) {
		struct lsk_table *table;

		if (view->table != LSK_OFFCPU_TABLES && view->table != which)
			continue;
		fprintf(out, "%s%s\n", gap, tables[which].heading);
		gap = "\n";
		if ((which == LSK_OFFCPU_WAITS && !offcpu->waits.count) ||
		    (which == LSK_OFFCPU_INTERRUPTS && !offcpu->interruptions.count)) {
			fputs("None was recorded.\n", out);
			continue;
		}
		table = table_new(offcpu, view, which);
		/* Its rows are by CPU, so a cut would hide whole CPUs. */
		lsk_table_set_limit(table, which == LSK_OFFCPU_INTERRUPTS ? 0 : view->limit);
		lsk_table_print(table, LSK_TABLE_TEXT, out);
		lsk_table_free(table);
	}

	limits_list(offcpu, &limits);
	if (limits.count)
		fputs("\nLimits\n", out);
	lsk_vec_for_each(text, &limits) {
		fputs("- ", out);
		lsk_prose_print(out, 2, *text);
	}
	lsk_prose_free(&limits);
}

static void fields_set(struct lsk_table *table, const struct lsk_offcpu *offcpu)
{
	static const char *const keys[LSK_WAIT_STATES] = { "blocked_ns", "runnable_ns",
							   "unknown_ns" };
	json_t *array = json_array();
	lsk_prose limits = { 0 };

	for (size_t state = 0; state < LSK_WAIT_STATES; state++)
		lsk_table_set_field(table, keys[state],
				    lsk_json_real(ns_of(offcpu, offcpu->off_cpu[state])));
	limits_list(offcpu, &limits);
	lsk_vec_for_each(text, &limits)
		json_array_append_new(array, lsk_json_text(*text));
	lsk_prose_free(&limits);
	lsk_table_set_field(table, "lost", lsk_json_count(offcpu->lost_events));
	lsk_table_set_field(table, "emulated", json_boolean(offcpu->description->emulated));
	lsk_table_set_field(table, "limits", array);
}

void lsk_offcpu_print(const struct lsk_offcpu *offcpu, const struct lsk_offcpu_view *view,
		      enum lsk_table_format format, FILE *out)
{
	bool all = view->table == LSK_OFFCPU_TABLES;
	struct lsk_table *table;

	if (format == LSK_TABLE_TEXT) {
		text_print(offcpu, view, out);
		return;
	}

	table = table_new(offcpu, view, all ? LSK_OFFCPU_WAITS : view->table);
	fields_set(table, offcpu);
	for (enum lsk_offcpu_table which = 0; all && which < LSK_OFFCPU_TABLES; which++) {
		struct lsk_table *other;

		if (which == LSK_OFFCPU_WAITS)
			continue;
		other = table_new(offcpu, view, which);
		lsk_table_set_field(table, tables[which].name, lsk_table_to_json(other));
		lsk_table_free(other);
	}
	if (format == LSK_TABLE_CSV)
		limits_warn(offcpu);
	lsk_table_print(table, format, out);
	lsk_table_free(table);
}

/* The thread is the root, and the kind of wait the leaf. */
static void wait_draw(struct lsk_flame *flame, const struct lsk_offcpu *offcpu,
		      const struct lsk_offcpu_wait *wait)
{
	struct lsk_flame_frame *frames =
		lsk_alloc_array((wait->stack ? wait->stack->depth : 0) + 3, sizeof(*frames));
	char *leaf = lsk_format("[%s: %s]", lsk_wait_state_name(wait->state), wait->reason);
	size_t count = 0;

	frames[count++] = (struct lsk_flame_frame){ wait->thread->name, LSK_FLAME_LABEL };
	if (wait->stack)
		count += stack_frames(wait->stack, frames + count);
	frames[count++] = (struct lsk_flame_frame){ leaf, LSK_FLAME_LABEL };
	lsk_flame_add(flame, frames, count,
		      (uint64_t)LSK_MIN(round(ns_of(offcpu, wait->time.ticks)), 0x1p63), 0);
	free(leaf);
	free(frames);
}

void lsk_offcpu_print_flame(const struct lsk_offcpu *offcpu, const struct lsk_offcpu_view *view,
			    bool folded, FILE *out)
{
	struct lsk_flame_style style = { .title = "Time off the CPU", .unit = "ns" };
	struct lsk_flame *flame = lsk_flame_new();
	lsk_prose limits = { 0 };
	char *subtitle = NULL;

	lsk_vec_for_each(wait, &offcpu->waits) {
		if (wait_is_shown(*wait, view))
			wait_draw(flame, offcpu, *wait);
	}
	limits_list(offcpu, &limits);
	lsk_vec_for_each(text, &limits)
		text_append(&subtitle, "\n", *text);
	style.subtitle = subtitle;

	limits_warn(offcpu);
	if (folded)
		lsk_flame_print_folded(flame, false, out);
	else
		lsk_flame_print_svg(flame, &style, out);
	free(subtitle);
	lsk_prose_free(&limits);
	lsk_flame_free(flame);
}
