/* SPDX-License-Identifier: GPL-2.0 */
/* What flame and diff share: one event's stacks from a capture or perf.data, or folded stacks. */
#ifndef LSK_CLI_STACK_INPUT_H
#define LSK_CLI_STACK_INPUT_H

#include "cli/reading.h"
#include "query/stacks/flame.h"

/* All zeroes but for the options in @reading. */
struct lsk_stack_input {
	struct lsk_reading reading; /* It has no stream for folded stacks. */
	struct lsk_profile profile;
	const struct lsk_input *file;
	unsigned int event;
	uint64_t samples;
};

/* The index of @event, which may be NULL or lack its modifiers. @command is for messages. */
int lsk_event_choose(const struct lsk_reading *reading, const struct lsk_profile *profile,
		     const char *event, const char *command);
/*
 * Reads a capture's profile, and chooses its event. Takes @stream, which is NULL for folded
 * stacks. @file must last.
 */
int lsk_stack_input_open(struct lsk_stack_input *input, const struct lsk_input *file,
			 struct lsk_stream *stream, const char *event, const char *command);
/* The event in @choice is ignored. Fails if there is not one sample. */
int lsk_stack_input_add(struct lsk_stack_input *input, struct lsk_flame *flame,
			struct lsk_flame_choice choice);
void lsk_stack_input_close(struct lsk_stack_input *input);

#endif
