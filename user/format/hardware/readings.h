/* SPDX-License-Identifier: GPL-2.0 */
/* The counter group of a PEBS record: what the other counters read at that moment. */
#ifndef LSK_FORMAT_HARDWARE_READINGS_H
#define LSK_FORMAT_HARDWARE_READINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether a whole group lies within the @words at @group. */
bool lsk_readings_fit(const uint64_t *group, size_t words);
size_t lsk_readings_words(const uint64_t *group);

#endif
