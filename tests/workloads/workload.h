/* SPDX-License-Identifier: GPL-2.0 */
/* What the workloads share. */
#ifndef LSK_WORKLOAD_H
#define LSK_WORKLOAD_H

#include <ctype.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* A function that tests look for by name: never inlined, cloned or merged with its twin. */
#ifdef __clang__
#define LSK_NAMED __attribute__((noinline))
#else
#define LSK_NAMED __attribute__((noipa))
#endif

static inline __attribute__((noreturn)) void lsk_usage_exit(const char *arguments)
{
	fprintf(stderr, "Usage: %s %s\n", program_invocation_short_name, arguments);
	exit(2);
}

/* A positive decimal number, or else the usage. */
static inline uint64_t lsk_amount_parse(const char *text, const char *arguments)
{
	uint64_t amount;
	char *end;

	errno = 0;
	amount = strtoull(text, &end, 10);
	if (!isdigit((unsigned char)*text) || *end || errno || !amount)
		lsk_usage_exit(arguments);
	return amount;
}

/* The amount of work, for a program that takes nothing else. */
static inline uint64_t lsk_amount_get(int argc, char **argv, const char *arguments)
{
	if (argc != 2)
		lsk_usage_exit(arguments);
	return lsk_amount_parse(argv[1], arguments);
}

/* Steps a pseudo-random @state, and branches on its sign. In C that could be a conditional move. */
static inline uint64_t lsk_random_branch_take(uint64_t state)
{
	state = state * 6364136223846793005ULL + 1442695040888963407ULL;
	asm volatile("test %0, %0; js 1f; nop; 1:" : : "r"(state) : "cc");
	return state;
}

#endif
