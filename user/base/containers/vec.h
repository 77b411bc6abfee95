/* SPDX-License-Identifier: GPL-2.0 */
/* A growing array of any type. All zeroes is empty. Growing moves the items. */
#ifndef LSK_BASE_CONTAINERS_VEC_H
#define LSK_BASE_CONTAINERS_VEC_H

#include <stdlib.h>

#include "base/memory.h"

#define LSK_VEC(type)         \
	struct {              \
		type *items;  \
		size_t count; \
		size_t room;  \
	}

static inline void *lsk_vec_grow(void *items, size_t *room, size_t wanted, size_t size)
{
	if (items && wanted <= *room)
		return items;
	*room = LSK_MAX(wanted, *room * 2 + 4);
	return lsk_resize(items, *room, size);
}

/* Make room for @wanted items in all. */
#define lsk_vec_reserve(vec, wanted) \
	((vec)->items = lsk_vec_grow((vec)->items, &(vec)->room, wanted, sizeof(*(vec)->items)))

/* The value may be a compound literal, and is evaluated before the items move. */
#define lsk_vec_push(vec, ...)                                 \
	({                                                     \
		typeof(*(vec)->items) pushed_ = (__VA_ARGS__); \
		lsk_vec_reserve(vec, (vec)->count + 1);        \
		(vec)->items[(vec)->count] = pushed_;          \
		&(vec)->items[(vec)->count++];                 \
	})

/* Past the last item. Not even 0 may be added to the NULL of an empty vector. */
#define lsk_vec_end(vec) ((vec)->count ? (vec)->items + (vec)->count : (vec)->items)

/* Declares @item, a pointer. */
#define lsk_vec_for_each(item, vec)                      \
	for (typeof(*(vec)->items) *item = (vec)->items; \
	     item && item < (vec)->items + (vec)->count; item++)

#define lsk_vec_sort(vec, compare)                                                         \
	do {                                                                               \
		if ((vec)->count > 1)                                                      \
			qsort((vec)->items, (vec)->count, sizeof(*(vec)->items), compare); \
	} while (0)

/* As qsort_r(), which may not be given the NULL of an empty vector. */
#define lsk_vec_sort_with(vec, compare, context)                                            \
	do {                                                                                \
		if ((vec)->count > 1)                                                       \
			qsort_r((vec)->items, (vec)->count, sizeof(*(vec)->items), compare, \
				context);                                                   \
	} while (0)

#define lsk_vec_free(vec)                       \
	do {                                    \
		free((vec)->items);             \
		(vec)->items = NULL;            \
		(vec)->count = (vec)->room = 0; \
	} while (0)

#endif
