// SPDX-License-Identifier: GPL-2.0
/*
 * A thread does one thing at a time, so the time up to each of its stamps, since its last, is that
 * message's. Where that is long it is a stall. Other messages' steps that overlap it are its victims,
 * and so are those that queue behind them, until the backlog is gone.
 *
 * The slowest messages may all be victims of one stall, so every delayed message is looked at.
 */
#include "commands/tail/causes/culprits.h"

#include <math.h>

#include "base/containers/search.h"

#define DELAYED_MAX 200000
#define BACKLOG_MAX 16
/* A stall that made no message slow is kept if it took this many typical latencies. */
#define OUTLIER_LATENCIES 10
#define OUTLIERS_MIN	  100

struct delayed {
	const struct lsk_message *message;
	struct lsk_slow_message *slow;
	double explained; /* Ticks, by all stalls. */
	double most;
	size_t stall; /* The one that explains most, counted from 1. */
};

struct pass {
	struct delayed *delayed;
	const struct lsk_step *step;
	uint64_t start;
	uint64_t since; /* Its start, or its thread's last stamp if that is later. */
	uint64_t end;
};

struct stall {
	struct lsk_culprit culprit;
	const struct delayed *last_victim;
	bool is_wanted;
	const struct lsk_culprit *kept;
};

/* The part of a queue's wait that is one stall's doing. */
struct backlog {
	size_t stall;
	double ticks;
};

struct finder {
	struct lsk_tail *tail;
	double least; /* Ticks, of a stall and of a victim's delay. */
	double typical[LSK_STAGES_MAX];
	LSK_VEC(struct delayed) delayed;
	LSK_VEC(struct pass) passes; /* By thread, and then by their ends. */
	LSK_VEC(struct stall) stalls;
	LSK_VEC(struct backlog) backlog;
	uint64_t backlog_until;
};

static uint64_t delayed_least(const struct finder *finder)
{
	const struct lsk_tail *tail = finder->tail;
	double typical = tail->typical_ns / tail->messages->ns_per_tick;
	uint64_t least = (uint64_t)fmin(typical + finder->least, 0x1p62);
	LSK_VEC(uint64_t) latencies = { 0 };

	lsk_vec_for_each(message, &tail->messages->list) {
		if (message->ticks >= least)
			lsk_vec_push(&latencies, message->ticks);
	}
	if (latencies.count > DELAYED_MAX) {
		size_t rank = latencies.count - DELAYED_MAX;

		lsk_values_select(latencies.items, latencies.count, &rank, 1);
		least = latencies.items[rank] + 1;
	}
	lsk_vec_free(&latencies);
	return least;
}

static int pass_compare(const void *a, const void *b)
{
	const struct pass *first = a, *second = b;

	if (first->step->thread != second->step->thread)
		return LSK_COMPARE(first->step->thread, second->step->thread);
	if (first->end != second->end)
		return LSK_COMPARE(first->end, second->end);
	/* A thread ends one message before it takes the next. */
	return LSK_COMPARE(first->step->flags & LSK_STEP_QUEUED, second->step->flags & LSK_STEP_QUEUED) ?:
		       LSK_COMPARE(first->start, second->start);
}

static void passes_list(struct finder *finder)
{
	const struct lsk_tail *tail = finder->tail;
	struct lsk_slow_message *slow = tail->slow.items;
	uint64_t least = delayed_least(finder);

	lsk_vec_for_each(message, &tail->messages->list) {
		struct lsk_slow_message *own = lsk_tail_is_slow(tail, message) ? slow++ : NULL;

		if (message->ticks >= least)
			lsk_vec_push(&finder->delayed, (struct delayed){ message, .slow = own });
	}
	lsk_vec_for_each(delayed, &finder->delayed) {
		struct lsk_step_cursor cursor;

		lsk_step_cursor_init(&cursor, tail->messages, delayed->message);
		while (lsk_step_cursor_next(&cursor)) {
			/* A shorter one is neither a stall nor a victim. */
			if ((double)cursor.ticks >= finder->least)
				lsk_vec_push(&finder->passes,
					     (struct pass){ delayed, cursor.step, cursor.start,
							    cursor.start,
							    cursor.start + cursor.ticks });
		}
	}
	lsk_vec_sort(&finder->passes, pass_compare);
}

/* Tells the thread's next pass of a stamp. */
static void stamp_take(struct finder *finder, uint32_t thread, uint64_t time)
{
	struct pass *passes = finder->passes.items;
	size_t next = lsk_count_before(
		i, finder->passes.count,
		passes[i].step->thread < thread ||
			(passes[i].step->thread == thread && passes[i].end <= time));

	if (next < finder->passes.count && passes[next].step->thread == thread)
		passes[next].since = LSK_MAX(passes[next].since, time);
}

/* Only a message that was in flight together with a delayed one can have stamped within its pass. */
static void stamps_take(struct finder *finder)
{
	const struct lsk_messages *messages = finder->tail->messages;
	const struct delayed *next = finder->delayed.items, *end = lsk_vec_end(&finder->delayed);
	uint64_t until = 0;

	lsk_vec_for_each(message, &messages->list) {
		struct lsk_step_cursor cursor;

		for (; next < end && next->message <= message; next++)
			until = LSK_MAX(until, next->message->begin + next->message->ticks);
		if (message->begin >= until &&
		    (next == end || message->begin + message->ticks <= next->message->begin))
			continue;
		lsk_step_cursor_init(&cursor, messages, message);
		while (lsk_step_cursor_next(&cursor))
			stamp_take(finder, cursor.step->thread, cursor.start + cursor.ticks);
	}
}

static void delayed_charge(struct delayed *delayed, size_t stall, double ticks)
{
	delayed->explained += ticks;
	if (ticks > delayed->most) {
		delayed->most = ticks;
		delayed->stall = stall + 1;
	}
}

static void victim_charge(struct finder *finder, const struct pass *pass, size_t index,
			  double ticks)
{
	struct stall *stall = &finder->stalls.items[index];

	delayed_charge(pass->delayed, index, ticks);
	stall->culprit.victims += stall->last_victim != pass->delayed;
	stall->culprit.victims_ns += ticks * finder->tail->messages->ns_per_tick;
	stall->last_victim = pass->delayed;
}

/* What a stall can have cost a pass. Only a queue passes a delay on. */
static double backlog_claim(const struct finder *finder, const struct backlog *backlog,
			    const struct pass *pass)
{
	const struct lsk_culprit *culprit = &finder->stalls.items[backlog->stall].culprit;
	double overlap = (double)culprit->end - (double)LSK_MAX(culprit->start, pass->start);
	double own = culprit->own_ns / finder->tail->messages->ns_per_tick;

	overlap = CLAMP(overlap, 0, own);
	return pass->step->flags & LSK_STEP_QUEUED ? fmax(overlap, backlog->ticks) : overlap;
}

/* Divides a pass's delay among the stalls before it. A shorter wait shows the backlog shrinking. */
static void delay_divide(struct finder *finder, const struct pass *pass, double delay)
{
	double claims = 0, scale;

	lsk_vec_for_each(backlog, &finder->backlog)
		claims += backlog_claim(finder, backlog, pass);
	scale = claims > delay ? delay / claims : 1;
	lsk_vec_for_each(backlog, &finder->backlog) {
		double ticks = backlog_claim(finder, backlog, pass) * scale;

		if (pass->step->flags & LSK_STEP_QUEUED)
			backlog->ticks = ticks;
		if (ticks >= finder->least)
			victim_charge(finder, pass, backlog->stall, ticks);
	}
}

static void backlog_add(struct finder *finder, struct backlog added)
{
	struct backlog *least = finder->backlog.items;

	if (finder->backlog.count < BACKLOG_MAX) {
		lsk_vec_push(&finder->backlog, added);
		return;
	}
	lsk_vec_for_each(backlog, &finder->backlog)
		least = backlog->ticks < least->ticks ? backlog : least;
	if (added.ticks > least->ticks)
		*least = added;
}

static void stall_add(struct finder *finder, const struct pass *pass, double ticks)
{
	const struct lsk_culprit culprit = {
		pass->delayed->message,
		pass->step,
		pass->since,
		pass->end,
		.is_between = pass->step->flags & LSK_STEP_QUEUED,
		.own_ns = ticks * finder->tail->messages->ns_per_tick,
	};
	size_t index = finder->stalls.count;

	lsk_vec_push(&finder->stalls, (struct stall){ .culprit = culprit });
	if (culprit.is_between)
		victim_charge(finder, pass, index, ticks);
	else
		delayed_charge(pass->delayed, index, ticks);
	backlog_add(finder, (struct backlog){ index, ticks });
}

static void pass_take(struct finder *finder, const struct pass *pass)
{
	double typical = finder->typical[pass->step->stage];
	double delay = (double)(pass->end - pass->start) - typical;
	double own = (double)(pass->end - pass->since) - typical;

	/* A flight recording lacks most messages, whose work would seem to be a stall between two. */
	if (own < finder->least ||
	    (finder->tail->messages->flight && (pass->step->flags & LSK_STEP_QUEUED)))
		own = 0;
	if (pass->start > finder->backlog_until)
		finder->backlog.count = 0;
	if (delay - own >= finder->least)
		delay_divide(finder, pass, delay - own);
	if (own)
		stall_add(finder, pass, own);
	finder->backlog_until = pass->end;
}

static int stall_compare(const void *a, const void *b)
{
	const struct stall *first = *(struct stall *const *)a, *second = *(struct stall *const *)b;

	return LSK_COMPARE(lsk_culprit_ns(&second->culprit), lsk_culprit_ns(&first->culprit)) ?:
		       LSK_COMPARE(first, second);
}

/* The stall that answers for a message, if stalls explain most of its delay. */
static struct stall *delayed_stall(const struct finder *finder, const struct delayed *delayed)
{
	const struct lsk_tail *tail = finder->tail;
	double delay =
		(double)delayed->message->ticks - tail->typical_ns / tail->messages->ns_per_tick;

	if (!delayed->stall || 2 * delayed->explained < delay)
		return NULL;
	return &finder->stalls.items[delayed->stall - 1];
}

/* With a percentile, as many stalls count as there are slow messages. */
static void culprits_keep(struct finder *finder)
{
	struct lsk_tail *tail = finder->tail;
	bool by_time = tail->options.by_time || tail->messages->flight;
	size_t outliers = by_time ? 0 : LSK_MAX(tail->slow.count, OUTLIERS_MIN);
	LSK_VEC(struct stall *) ranked = { 0 };

	lsk_vec_for_each(delayed, &finder->delayed) {
		struct stall *stall = delayed_stall(finder, delayed);

		if (stall && (delayed->slow || delayed->message == tail->options.focus))
			stall->is_wanted = true;
	}
	lsk_vec_for_each(stall, &finder->stalls)
		lsk_vec_push(&ranked, stall);
	lsk_vec_sort(&ranked, stall_compare);
	lsk_vec_reserve(&tail->culprits, ranked.count);
	for (size_t i = 0; i < ranked.count; i++) {
		struct stall *stall = ranked.items[i];

		if (stall->is_wanted ||
		    (i < outliers && stall->culprit.own_ns >= OUTLIER_LATENCIES * tail->typical_ns))
			stall->kept = lsk_vec_push(&tail->culprits, stall->culprit);
	}
	lsk_vec_free(&ranked);
}

static void culprits_assign(const struct finder *finder)
{
	struct lsk_tail *tail = finder->tail;

	lsk_vec_for_each(delayed, &finder->delayed) {
		const struct stall *stall = delayed_stall(finder, delayed);
		struct lsk_focus *focus = lsk_tail_focus_find(tail, delayed->message);

		if (stall && delayed->slow)
			delayed->slow->culprit = stall->kept;
		if (stall && focus) {
			focus->culprit = stall->kept;
			focus->culprit_ns = delayed->most * tail->messages->ns_per_tick;
		}
	}
}

void lsk_tail_find_culprits(struct lsk_tail *tail)
{
	const struct lsk_messages *messages = tail->messages;
	struct finder finder = { tail, .least = tail->typical_ns / messages->ns_per_tick };

	if (!messages->threads.count || !tail->slow.count || isnan(tail->typical_ns))
		return;
	if (tail->options.by_time)
		finder.least = fmin(finder.least, ((double)tail->slow_ticks - finder.least) / 2);
	finder.least = fmax(finder.least, 1);
	lsk_vec_for_each(stage, &tail->stages)
		finder.typical[stage->index] = stage->typical_ns / messages->ns_per_tick;

	passes_list(&finder);
	stamps_take(&finder);
	lsk_vec_for_each(pass, &finder.passes) {
		if (pass > finder.passes.items && pass[-1].step->thread == pass->step->thread)
			pass->since = LSK_MAX(pass->since, pass[-1].end);
		else
			finder.backlog.count = 0;
		pass_take(&finder, pass);
	}
	culprits_keep(&finder);
	culprits_assign(&finder);

	lsk_vec_free(&finder.delayed);
	lsk_vec_free(&finder.passes);
	lsk_vec_free(&finder.stalls);
	lsk_vec_free(&finder.backlog);
}
