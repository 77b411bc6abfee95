/* SPDX-License-Identifier: GPL-2.0 */
/* How much of a profile is spinning until something happens. */
#ifndef LSK_COMMANDS_EXPLAIN_POLLING_H
#define LSK_COMMANDS_EXPLAIN_POLLING_H

#include "query/profile.h"

struct lsk_polling {
	double percent;			 /* Of the first event's samples. */
	const struct lsk_symbol *symbol; /* The function with the most of them, or NULL. */
};

/* It goes by the instructions and functions that only a waiting loop has much of. */
struct lsk_polling lsk_polling_find(const struct lsk_profile *profile);

#endif
