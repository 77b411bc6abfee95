/* SPDX-License-Identifier: GPL-2.0 */
/* This machine's roofs: its fastest arithmetic, and the bandwidth of each level of memory. */
#ifndef LSK_COMMANDS_ROOFLINE_PEAKS_H
#define LSK_COMMANDS_ROOFLINE_PEAKS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/containers/vec.h"

struct lsk_roof {
	char name[16];	   /* An instruction set, or L1, L2, L3 or DRAM. */
	unsigned int bits; /* Of a number, or 0 for a bandwidth. */
	uint64_t bytes;	   /* What each thread read, for a bandwidth. */
	double rate;	   /* FLOPs or bytes in a second. */
};

struct lsk_peaks {
	unsigned int threads;
	bool emulated;
	/* Arithmetic, the widest last, and then from L1 outwards. */
	LSK_VEC(struct lsk_roof) roofs;
};

/* On one pinned thread, or on one for each CPU that this process may use. */
int lsk_peaks_measure(struct lsk_peaks *peaks, bool all_threads);

/* The user's cache of what it gave. Without a home directory nothing is kept. */
bool lsk_peaks_load(struct lsk_peaks *peaks, bool all_threads);
int lsk_peaks_save(const struct lsk_peaks *peaks, bool all_threads);

/* The highest for numbers of this size, and a bandwidth by its name. NULL if there is none. */
const struct lsk_roof *lsk_peaks_arithmetic(const struct lsk_peaks *peaks, unsigned int bits);
const struct lsk_roof *lsk_peaks_bandwidth(const struct lsk_peaks *peaks, const char *level);

#endif
