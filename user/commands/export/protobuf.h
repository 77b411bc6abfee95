/* SPDX-License-Identifier: GPL-2.0 */
/* The little of the protocol buffers' wire format that writing a message needs. All zeroes is empty. */
#ifndef LSK_COMMANDS_EXPORT_PROTOBUF_H
#define LSK_COMMANDS_EXPORT_PROTOBUF_H

#include <stdint.h>

#include "base/containers/vec.h"

typedef LSK_VEC(uint8_t) lsk_protobuf;

/* Without a field, as an item of a packed list. */
void lsk_protobuf_put_varint(lsk_protobuf *message, uint64_t value);
void lsk_protobuf_put_number(lsk_protobuf *message, unsigned int field, uint64_t value);
void lsk_protobuf_put_bytes(lsk_protobuf *message, unsigned int field, const void *bytes,
			    size_t size);
/* A message or a packed list, which it frees. */
void lsk_protobuf_put_inner(lsk_protobuf *message, unsigned int field, lsk_protobuf *inner);

#endif
