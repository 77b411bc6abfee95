// SPDX-License-Identifier: GPL-2.0
#include "commands/path/route.h"

/* So many messages next to the median are tried, for one whose trace is whole. */
#define TYPICAL_TRIES 32
/* With fewer like the slow one, their median would mean little. */
#define ALIKE_LEAST 5

uint64_t lsk_message_replay(struct lsk_replay *replay, const struct lsk_messages *messages,
			    const struct lsk_message *message,
			    const struct lsk_replay_visitor *visitor,
			    void (*stretch_end)(void *context), struct lsk_replay_totals *totals)
{
	struct lsk_replay_span span = { 0 };
	struct lsk_step_cursor cursor;
	uint64_t queued = 0;

	for (lsk_step_cursor_init(&cursor, messages, message); lsk_step_cursor_next(&cursor);) {
		if (cursor.step->flags & LSK_STEP_QUEUED) {
			queued += cursor.ticks;
			continue;
		}
		span.from = span.from ?: cursor.start;
		if (cursor.next < cursor.end && !(cursor.next->flags & LSK_STEP_QUEUED))
			continue;
		span.until = cursor.start + cursor.ticks;
		span.tid =
			messages->threads.items[cursor.step->thread].tid ?: LSK_REPLAY_ANY_THREAD;
		lsk_replay_run(replay, span, visitor, totals);
		if (stretch_end)
			stretch_end(visitor->context);
		span.from = 0;
	}
	return queued;
}

struct reader {
	struct lsk_route *route;
	struct lsk_calls calls;
};

static void call_take(void *context, const struct lsk_call *call)
{
	struct lsk_route *route = context;
	struct lsk_map_entry *entry = lsk_map_insert(&route->functions, (uintptr_t)call->name);
	struct lsk_route_function *function = entry->pointer ?: lsk_alloc(sizeof(*function));

	entry->pointer = function;
	function->name = call->name;
	function->calls++;
	function->ticks += call->end - call->start - call->inner;
}

static bool burst_take(void *context, const struct lsk_burst *burst)
{
	struct reader *reader = context;
	struct lsk_burst one = *burst;

	for (one.count = 1; one.hops < burst->hops + burst->count; one.hops++, one.flags = 0) {
		lsk_calls_feed(&reader->calls, &one);
		lsk_vec_push(&reader->route->hops,
			     (struct lsk_route_hop){ *one.hops,
						     lsk_calls_depth(&reader->calls, one.tid) });
	}
	return reader->route->hops.count <= LSK_ROUTE_MAX_HOPS;
}

static void stretch_end(void *context)
{
	lsk_calls_finish(&((struct reader *)context)->calls);
}

int lsk_route_read(struct lsk_route *route, struct lsk_replay *replay,
		   const struct lsk_messages *messages, const struct lsk_message *message)
{
	struct reader reader = { route, { call_take, .context = route } };
	const struct lsk_replay_visitor visitor = { .visit = burst_take, .context = &reader };

	*route = (struct lsk_route){ .message = message };
	route->queued = lsk_message_replay(replay, messages, message, &visitor, stretch_end,
					   &route->totals);
	if (route->hops.count > LSK_ROUTE_MAX_HOPS)
		return lsk_fail(LSK_ERR_DATA,
				"a message of over %u branches is not compared; use --show calls",
				LSK_ROUTE_MAX_HOPS);
	return 0;
}

void lsk_route_free(struct lsk_route *route)
{
	lsk_map_for_each(entry, &route->functions)
		free(entry->pointer);
	lsk_map_free(&route->functions);
	lsk_vec_free(&route->hops);
}

static bool stages_are_same(const struct lsk_messages *messages, const struct lsk_message *a,
			    const struct lsk_message *b)
{
	const struct lsk_path *left = lsk_message_path(messages, a),
			      *right = lsk_message_path(messages, b);

	if (left->nr_steps != right->nr_steps)
		return false;
	for (size_t i = 0; i < left->nr_steps; i++) {
		if (left->steps[i].stage != right->steps[i].stage)
			return false;
	}
	return true;
}

static int ticks_compare(const void *left, const void *right)
{
	const struct lsk_message *const *a = left, *const *b = right;

	return LSK_COMPARE((*a)->ticks, (*b)->ticks) ?: LSK_COMPARE((*a)->begin, (*b)->begin);
}

int lsk_route_read_typical(struct lsk_route *route, struct lsk_replay *replay,
			   const struct lsk_messages *messages, const struct lsk_message *slow)
{
	LSK_VEC(const struct lsk_message *) others = { 0 };
	int err = 0;

	for (int alike = 1; alike >= 0 && others.count < ALIKE_LEAST; alike--) {
		others.count = 0;
		lsk_vec_for_each(message, &messages->list) {
			if (message != slow && (!alike || stages_are_same(messages, message, slow)))
				lsk_vec_push(&others, message);
		}
	}
	lsk_vec_sort(&others, ticks_compare);

	*route = (struct lsk_route){ 0 };
	for (size_t try = 0; !err && try < LSK_MIN(others.count, TYPICAL_TRIES); try++) {
		size_t middle = (others.count - 1) / 2;

		err = lsk_route_read(
			route, replay, messages,
			others.items[try % 2 ? middle + (try + 1) / 2 : middle - try / 2]);
		if (err || (route->hops.count && !lsk_replay_gaps(&route->totals))) {
			lsk_vec_free(&others);
			return err;
		}
		lsk_route_free(route);
	}
	lsk_vec_free(&others);
	return lsk_fail(
		LSK_ERR_DATA,
		"no typical message has a whole trace; name one with --against, or use --show calls");
}
