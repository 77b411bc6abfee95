// SPDX-License-Identifier: GPL-2.0
#include "query/account/entries.h"

struct lsk_account_entry *lsk_account_entry(struct lsk_account *account, enum lsk_time_kind kind,
					    const struct lsk_stack *stack)
{
	uint64_t key = (stack ? stack->id + 1ULL : 0) * LSK_TIME_KINDS + kind;
	size_t count = account->index.count;
	struct lsk_account_entry *entry = lsk_map_object(&account->index, key, sizeof(*entry));

	if (account->index.count > count) {
		*entry = (struct lsk_account_entry){ kind, .stack = stack };
		lsk_vec_push(&account->entries, entry);
	}
	return entry;
}

void lsk_account_free(struct lsk_account *account)
{
	lsk_map_free_full(&account->index, free);
	lsk_vec_free(&account->entries);
}
