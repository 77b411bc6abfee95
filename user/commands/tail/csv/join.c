// SPDX-License-Identifier: GPL-2.0
#include "commands/tail/csv/join.h"

#include <string.h>

#define STAGE_BETWEEN "(between spans)"

/* The stages that messages begin with, or those that they end with. */
struct edge {
	size_t ids[LSK_STAGES_MAX];	/* How many have the stage at this edge. */
	bool elsewhere[LSK_STAGES_MAX]; /* Some id has it in another place. */
	int commonest;
};

struct join {
	struct lsk_messages *messages;
	bool events;
	bool spans; /* With neither, rows are durations that follow each other. */
	struct edge first, last;
	struct lsk_draft draft;
	LSK_VEC(const struct lsk_message *) open; /* Spans, the innermost last. */
};

static int stage_of(const struct join *join, const struct lsk_message *row)
{
	return lsk_message_path(join->messages, row)->steps[0].stage;
}

static uint64_t end_of(const struct lsk_message *row)
{
	return row->begin + (row->ticks == LSK_TICKS_UNKNOWN ? 0 : row->ticks);
}

static int id_compare(const struct join *join, const struct lsk_message *a,
		      const struct lsk_message *b)
{
	const char *text = join->messages->id_text.items;

	return text ? strcmp(text + a->id, text + b->id) : LSK_COMPARE(a->id, b->id);
}

/* Of spans that begin together, the longer holds the shorter. */
static int row_compare(const void *first, const void *second, void *context)
{
	const struct lsk_message *a = first, *b = second;
	const struct join *join = context;
	int order = id_compare(join, a, b) ?: LSK_COMPARE(a->begin, b->begin);

	if (!order && join->spans)
		order = LSK_COMPARE(b->ticks, a->ticks);
	return order ?: LSK_COMPARE(a->data, b->data);
}

/* A message that is cut off stops at a stage that others go on from. */
static bool edge_has(const struct edge *edge, int stage)
{
	return stage == edge->commonest || !edge->elsewhere[stage];
}

/* Of the rows of one id, @outer is the one at the @edge. */
static void edge_note(const struct join *join, struct edge *edge, const struct lsk_message *outer,
		      const struct lsk_message *rows, const struct lsk_message *end)
{
	int stage = stage_of(join, outer);

	if (++edge->ids[stage] > edge->ids[edge->commonest])
		edge->commonest = stage;
	for (const struct lsk_message *row = rows; row < end; row++) {
		if (stage_of(join, row) != stage)
			edge->elsewhere[stage_of(join, row)] = true;
	}
}

/*
 * Returns the row after those of the id or, with @split, after those of its first message: an id
 * is in use again when its first stage comes again. @last is the row that ends last.
 */
static struct lsk_message *rows_pass(const struct join *join, struct lsk_message *first,
				     const struct lsk_message *end, bool split,
				     const struct lsk_message **last)
{
	struct lsk_message *row;

	*last = first;
	for (row = first + 1; row < end && id_compare(join, first, row) == 0; row++) {
		bool follows = !join->spans || row->begin >= end_of(*last);
		bool again = row > first + 1 && stage_of(join, row) == stage_of(join, first);
		bool ended = join->events || edge_has(&join->last, stage_of(join, *last));

		if (split && follows && again && ended)
			break;
		if (follows || end_of(row) > end_of(*last))
			*last = row;
	}
	return row;
}

void lsk_draft_extend(struct lsk_draft *draft, struct lsk_message *message, int stage,
		      uint64_t until)
{
	uint64_t ticks = until - LSK_MIN(until, end_of(message));

	lsk_vec_push(&draft->steps, (struct lsk_step){ .stage = stage, .cpu = -1 });
	lsk_vec_push(&draft->values, ticks);
	message->ticks += ticks;
}

/* Each moment up to @until goes to the span that began last of those that hold it. */
static void spans_advance(struct join *join, struct lsk_message *message, uint64_t until)
{
	for (; join->open.count; join->open.count--) {
		const struct lsk_message *span = join->open.items[join->open.count - 1];

		lsk_draft_extend(&join->draft, message, stage_of(join, span),
				 LSK_MIN(end_of(span), until));
		if (end_of(span) > until)
			return;
	}
	if (until != UINT64_MAX && end_of(message) < until)
		lsk_draft_extend(&join->draft, message,
				 lsk_names_add(&join->messages->stages, STAGE_BETWEEN), until);
}

/* Returns whether the rows make a whole message, whose steps and tags are then in the draft. */
static bool message_join(struct join *join, struct lsk_message *message,
			 const struct lsk_message *rows, const struct lsk_message *end)
{
	const struct lsk_message *opening = rows;
	struct lsk_draft *draft = &join->draft;
	bool closed = false;

	while (opening < end && !edge_has(&join->first, stage_of(join, opening)))
		opening++;
	if (opening == end)
		return false;
	*message = join->events ? *opening : *rows;
	message->ticks = 0;
	draft->tags = draft->steps.count = draft->values.count = join->open.count = 0;
	for (const struct lsk_message *row = rows; row < end; row++) {
		int stage = stage_of(join, row);
		bool closes = edge_has(&join->last, stage);

		for (unsigned int tag = 0; tag < join->messages->nr_tags; tag++) {
			if (!(draft->tags >> tag & 1) &&
			    lsk_message_tag(join->messages, row, tag, &draft->tag_values[tag]))
				draft->tags |= 1U << tag;
		}
		closed |= closes;
		if (row->ticks == LSK_TICKS_UNKNOWN) {
			/* Only an event in the middle may be skipped. */
			if (!join->events || row == opening || closes)
				return false;
		} else if (join->spans) {
			spans_advance(join, message, row->begin);
			lsk_vec_push(&join->open, row);
		} else if (!join->events) {
			lsk_draft_extend(draft, message, stage, end_of(message) + row->ticks);
		} else if (row != opening) {
			lsk_draft_extend(draft, message, stage, row->begin);
		}
	}
	spans_advance(join, message, UINT64_MAX);
	return closed && draft->steps.count && message->ticks <= LSK_STEP_TICKS_MAX;
}

int lsk_messages_join(struct lsk_messages *messages, const struct lsk_columns *columns)
{
	struct join join = { .messages = messages,
			     .events = !columns->durations && columns->times.count == 1,
			     .spans = columns->start || columns->times.count == 2 };
	struct lsk_message *rows = messages->list.items, *end, *next, message;
	const struct lsk_message *last;
	int err = 0;

	if (!messages->list.count)
		return 0;
	end = rows + messages->list.count;
	lsk_vec_sort_with(&messages->list, row_compare, &join);
	for (struct lsk_message *row = rows; row < end; row = next) {
		next = rows_pass(&join, row, end, false, &last);
		edge_note(&join, &join.first, row, row, next);
		edge_note(&join, &join.last, last, row, next);
	}
	/* A message takes the place of a row that has been used. */
	messages->list.count = 0;
	for (struct lsk_message *row = rows; row < end && !err; row = next) {
		next = rows_pass(&join, row, end, true, &last);
		if (message_join(&join, &message, row, next))
			err = lsk_messages_fill(messages, lsk_vec_push(&messages->list, message),
						&join.draft);
		else
			messages->incomplete++;
	}
	lsk_draft_free(&join.draft);
	lsk_vec_free(&join.open);
	return err;
}
