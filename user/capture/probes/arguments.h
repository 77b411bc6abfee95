/* SPDX-License-Identifier: GPL-2.0 */
/* Where a probe finds a function's or a USDT probe's argument. */
#ifndef LSK_CAPTURE_PROBES_ARGUMENTS_H
#define LSK_CAPTURE_PROBES_ARGUMENTS_H

#include "symbols/elf/usdt.h"

struct lsk_argument {
	unsigned int number; /* From 1. */
	unsigned int bytes;
};

/* An empty text is none. */
struct lsk_fetch {
	char text[48]; /* As uprobe_events takes it. */
	uint64_t mask;
};

/* Such as "arg2", or "arg2:u32" for the low half. */
int lsk_argument_parse(struct lsk_argument *argument, const char *text);
/* At the function's entry. */
int lsk_fetch_of_function(struct lsk_fetch *fetch, struct lsk_argument argument, bool is_go);
int lsk_fetch_of_usdt(struct lsk_fetch *fetch, struct lsk_argument argument,
		      const struct lsk_usdt *usdt);

#endif
