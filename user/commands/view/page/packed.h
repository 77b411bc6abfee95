/* SPDX-License-Identifier: GPL-2.0 */
/* Long lists of numbers, as LEB128 in base64. As JSON they would be too large and slow to parse. */
#ifndef LSK_COMMANDS_VIEW_PAGE_PACKED_H
#define LSK_COMMANDS_VIEW_PAGE_PACKED_H

#include "base/containers/vec.h"
#include "base/json.h"

typedef LSK_VEC(uint8_t) lsk_packed;

static inline void lsk_packed_add(lsk_packed *packed, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		lsk_vec_push(packed, (uint8_t)(value | 0x80));
	lsk_vec_push(packed, (uint8_t)value);
}

static inline json_t *lsk_packed_to_json(const lsk_packed *packed)
{
	g_autofree char *text = g_base64_encode(packed->items, packed->count);

	return json_string_nocheck(text);
}

#endif
