/* SPDX-License-Identifier: GPL-2.0 */
/* JSON values from what jansson would refuse. */
#ifndef LSK_BASE_JSON_H
#define LSK_BASE_JSON_H

#include <stdint.h>

#include <jansson.h>

/* A new JSON string from any bytes, escaped as lsk_text_clean() does. NULL gives null. */
json_t *lsk_json_text(const char *text);
/* An integer, or a real past the range of jansson's integers. */
json_t *lsk_json_count(uint64_t count);
/* Null if it is not finite. */
json_t *lsk_json_real(double value);
json_t *lsk_json_address(uint64_t address);

#endif
