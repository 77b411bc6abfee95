/* SPDX-License-Identifier: GPL-2.0 */
/* What each capture mode does to a thread that polls, in passes of about a microsecond. */
#ifndef LSK_COMMANDS_SELFTEST_OVERHEAD_H
#define LSK_COMMANDS_SELFTEST_OVERHEAD_H

#include "commands/selftest/checks.h"

struct lsk_overhead {
	const char *mode;
	/* A pass's time. For the first mode, which is no capture, that is all there is to it. */
	double p50_ns;
	double p999_ns;
	double added_p50_ns;
	double added_p999_ns;
};

typedef LSK_VEC(struct lsk_overhead) lsk_overhead_vec;

/* Leaves out the modes that this CPU lacks. @announce is called before each. */
int lsk_overhead_measure(lsk_overhead_vec *results, const struct lsk_subject *subject,
			 uint32_t tsc_khz, void (*announce)(const char *mode));

#endif
