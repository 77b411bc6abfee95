/* SPDX-License-Identifier: GPL-2.0 */
/* Flight recordings, which have only some of the run's messages. */
#ifndef LSK_COMMANDS_TAIL_FLIGHT_H
#define LSK_COMMANDS_TAIL_FLIGHT_H

#include "commands/tail/result.h"

/*
 * Keeps the slow messages, the uniform sample of the others, and those of the id @focus, which may be
 * NULL. The rest were kept for lying near a slow one, so they are not typical. It sets the
 * threshold in @options if that has none, and refuses one below the recording's.
 */
int lsk_flight_select_messages(struct lsk_messages *messages, struct lsk_stream *stream,
			       struct lsk_tail_options *options, const char *focus);

/* The lowest latency that counts as slow. */
uint64_t lsk_flight_slow_ticks(const struct lsk_messages *messages,
			       const struct lsk_description *description,
			       const struct lsk_tail_options *options);
/* Of the whole run. */
void lsk_flight_distribution(const struct lsk_messages *messages,
			     struct lsk_distribution *distribution);

#endif
