/* SPDX-License-Identifier: GPL-2.0 */
/* Binary search for a boundary. bsearch() and GLib find only an equal item. */
#ifndef LSK_BASE_CONTAINERS_SEARCH_H
#define LSK_BASE_CONTAINERS_SEARCH_H

#include <stddef.h>

/*
 * How many of the @count items come before the boundary, which is also the index of the first
 * that does not. @is_before is an expression of the index @i, true of a leading part alone:
 *
 *	after = lsk_count_before(i, symbols->count, symbols->items[i].start <= address);
 */
#define lsk_count_before(i, count, is_before)                 \
	({                                                    \
		size_t low_ = 0, high_ = (count);             \
                                                              \
		while (low_ < high_) {                        \
			size_t i = low_ + (high_ - low_) / 2; \
                                                              \
			if (is_before)                        \
				low_ = (i) + 1;               \
			else                                  \
				high_ = (i);                  \
		}                                             \
		low_;                                         \
	})

#endif
