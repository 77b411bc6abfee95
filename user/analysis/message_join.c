// SPDX-License-Identifier: GPL-2.0
#include "analysis/message_join.h"

#include <string.h>

#define STAGE_BETWEEN "(between spans)"

enum {
	FIRST,
	LAST
};

struct join {
	struct lsk_messages *messages;
	enum lsk_row_shape shape;
	/* For each stage: how many ids have it, and how many have it first, and last. */
	double ids[LSK_STAGES_MAX];
	double ends[2][LSK_STAGES_MAX];
	int commonest[2];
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

	if (!order && join->shape == LSK_ROWS_SPANS)
		order = LSK_COMPARE(b->ticks, a->ticks);
	return order ?: LSK_COMPARE(a->data, b->data);
}

/* Whether messages that have the row's stage come near to having it at that @end as a rule. */
static bool row_is_end(const struct join *join, const struct lsk_message *row, int end)
{
	int stage = stage_of(join, row), usual = join->commonest[end];

	return 2 * join->ends[end][stage] / join->ids[stage] >=
	       join->ends[end][usual] / join->ids[usual];
}

/* Returns the row after those of the id, or with @reuse after those of its first message. */
static struct lsk_message *rows_pass(const struct join *join, struct lsk_message *first,
				     const struct lsk_message *end, bool reuse,
				     const struct lsk_message **last)
{
	struct lsk_message *row;

	*last = first;
	for (row = first + 1; row < end && id_compare(join, first, row) == 0; row++) {
		bool later = join->shape != LSK_ROWS_SPANS || row->begin >= end_of(*last);

		if (reuse && later && row > first + 1 &&
		    stage_of(join, row) == stage_of(join, first) &&
		    (join->shape == LSK_ROWS_EVENTS || row_is_end(join, *last, LAST)))
			break;
		if (later || end_of(row) > end_of(*last))
			*last = row;
	}
	return row;
}

static void ends_count(struct join *join, struct lsk_message *row, const struct lsk_message *end)
{
	while (row < end) {
		const struct lsk_message *ends[2] = { row };
		const struct lsk_message *next = rows_pass(join, row, end, false, &ends[LAST]);
		bool has[LSK_STAGES_MAX] = { 0 };

		for (; row < next; row++) {
			join->ids[stage_of(join, row)] += !has[stage_of(join, row)];
			has[stage_of(join, row)] = true;
		}
		for (int i = FIRST; i <= LAST; i++) {
			if (++join->ends[i][stage_of(join, ends[i])] >
			    join->ends[i][join->commonest[i]])
				join->commonest[i] = stage_of(join, ends[i]);
		}
	}
}

static void step_add(struct join *join, struct lsk_message *message, int stage, uint64_t until)
{
	uint64_t ticks = until - LSK_MIN(until, end_of(message));

	lsk_vec_push(&join->draft.steps, (struct lsk_step){ .stage = stage, .cpu = -1 });
	lsk_vec_push(&join->draft.values, ticks);
	message->ticks += ticks;
}

/* Each moment up to @until goes to the span that began last of those that hold it. */
static void spans_advance(struct join *join, struct lsk_message *message, uint64_t until)
{
	for (; join->open.count; join->open.count--) {
		const struct lsk_message *span = join->open.items[join->open.count - 1];

		step_add(join, message, stage_of(join, span), LSK_MIN(end_of(span), until));
		if (end_of(span) > until)
			return;
	}
}

/* Returns whether the rows make a whole message, whose steps and tags are then in the draft. */
static bool message_join(struct join *join, struct lsk_message *message,
			 const struct lsk_message *rows, const struct lsk_message *end)
{
	const struct lsk_message *opening = rows;
	struct lsk_draft *draft = &join->draft;
	bool closed = false;

	while (opening < end && !row_is_end(join, opening, FIRST))
		opening++;
	if (opening == end)
		return false;
	*message = join->shape == LSK_ROWS_EVENTS ? *opening : *rows;
	message->ticks = 0;
	draft->tags = draft->steps.count = draft->values.count = join->open.count = 0;
	for (const struct lsk_message *row = rows; row < end; row++) {
		bool at_end = row == opening || row_is_end(join, row, LAST);

		for (unsigned int tag = 0; tag < join->messages->nr_tags; tag++) {
			if (!(draft->tags >> tag & 1) &&
			    lsk_message_tag(join->messages, row, tag, &draft->tag_values[tag]))
				draft->tags |= 1U << tag;
		}
		if (row->ticks == LSK_TICKS_UNKNOWN && (at_end || join->shape != LSK_ROWS_EVENTS))
			return false;
		closed |= row_is_end(join, row, LAST);
		if (join->shape == LSK_ROWS_DURATIONS) {
			step_add(join, message, stage_of(join, row), end_of(message) + row->ticks);
		} else if (join->shape == LSK_ROWS_SPANS) {
			spans_advance(join, message, row->begin);
			if (end_of(message) < row->begin)
				step_add(join, message,
					 lsk_names_add(&join->messages->stages, STAGE_BETWEEN),
					 row->begin);
			lsk_vec_push(&join->open, row);
		} else if (row != opening && row->ticks != LSK_TICKS_UNKNOWN) {
			step_add(join, message, stage_of(join, row), row->begin);
		}
	}
	spans_advance(join, message, UINT64_MAX);
	return closed && draft->steps.count && message->ticks <= LSK_STEP_TICKS_MAX;
}

int lsk_messages_join(struct lsk_messages *messages, enum lsk_row_shape shape)
{
	struct join join = { .messages = messages, .shape = shape };
	struct lsk_message *row = messages->list.items, *end = row + messages->list.count;
	int err = 0;

	qsort_r(row, messages->list.count, sizeof(*row), row_compare, &join);
	ends_count(&join, row, end);
	/* A message takes the place of a row that has been used. */
	for (messages->list.count = 0; row < end && !err;) {
		const struct lsk_message *last;
		struct lsk_message *next = rows_pass(&join, row, end, true, &last), message;

		if (message_join(&join, &message, row, next))
			err = lsk_messages_fill(messages, lsk_vec_push(&messages->list, message),
						&join.draft);
		else
			messages->incomplete++;
		row = next;
	}
	lsk_draft_free(&join.draft);
	lsk_vec_free(&join.open);
	return err;
}
