// SPDX-License-Identifier: GPL-2.0
#include "commands/export/protobuf.h"

#include <string.h>

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_SIZED = 2,
};

void lsk_protobuf_put_varint(lsk_protobuf *message, uint64_t value)
{
	for (; value > 0x7f; value >>= 7)
		lsk_vec_push(message, value | 0x80);
	lsk_vec_push(message, value);
}

void lsk_protobuf_put_number(lsk_protobuf *message, unsigned int field, uint64_t value)
{
	lsk_protobuf_put_varint(message, field << 3 | WIRE_VARINT);
	lsk_protobuf_put_varint(message, value);
}

void lsk_protobuf_put_bytes(lsk_protobuf *message, unsigned int field, const void *bytes,
			    size_t size)
{
	lsk_protobuf_put_varint(message, field << 3 | WIRE_SIZED);
	lsk_protobuf_put_varint(message, size);
	lsk_vec_reserve(message, message->count + size);
	if (size)
		memcpy(message->items + message->count, bytes, size);
	message->count += size;
}

void lsk_protobuf_put_inner(lsk_protobuf *message, unsigned int field, lsk_protobuf *inner)
{
	lsk_protobuf_put_bytes(message, field, inner->items, inner->count);
	lsk_vec_free(inner);
}
