/* SPDX-License-Identifier: GPL-2.0 */
/* Code whose counts, addresses and calls are known by construction. */
#ifndef LSK_COMMANDS_SELFTEST_KNOWN_H
#define LSK_COMMANDS_SELFTEST_KNOWN_H

#include <stdint.h>

/* In each iteration: one load of *@word, and one branch. @iterations is at least 1. */
#define LSK_KNOWN_INSTRUCTIONS 5
void lsk_known_loop(uint64_t iterations, const uint64_t *word);
extern const char lsk_known_top[], lsk_known_load[], lsk_known_branch[];

/* Calls a function that calls @interlude and then the loop. */
void lsk_known_outer(uint64_t iterations, const uint64_t *word, void (*interlude)(void));
extern const char lsk_known_outer_call[], lsk_known_middle_call[];

/* Each division waits for the one before. */
void lsk_known_divide(uint64_t iterations);

#endif
