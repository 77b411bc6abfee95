/* SPDX-License-Identifier: GPL-2.0 */
/* Giving each set of counters its turn on the hardware. */
#ifndef LSK_CAPTURE_MULTIPLEX_H
#define LSK_CAPTURE_MULTIPLEX_H

#include "capture/module/session.h"

struct lsk_turns {
	unsigned int sets;
	unsigned int set;
	double due;
};

/* As the capture starts. */
void lsk_turns_init(struct lsk_turns *turns, const lsk_counter_vec *counters);
/* A time to wait, cut short if the next turn comes sooner. A negative one is for ever. */
int lsk_turns_timeout(const struct lsk_turns *turns, int timeout_ms);
/* Brings in the next set, if that is due. */
int lsk_turns_serve(struct lsk_turns *turns, struct lsk_session *session);

#endif
