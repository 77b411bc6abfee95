/* SPDX-License-Identifier: GPL-2.0 */
/* Measuring the machine's peaks and a command. */
#ifndef LSK_COMMANDS_ROOFLINE_RUN_H
#define LSK_COMMANDS_ROOFLINE_RUN_H

#include "commands/roofline/points.h"

/* From the cache if it has them and not @afresh, and into it otherwise. */
int lsk_peaks_get(struct lsk_peaks *peaks, bool all_threads, bool afresh);

/*
 * Runs the command once, and places it and its hot functions. The roofs are those of all CPUs if
 * it kept more than one busy. Returns the command's status, or an error.
 */
int lsk_roofline_measure(struct lsk_roofline *roofline, const struct lsk_target *target);

#endif
