/* SPDX-License-Identifier: GPL-2.0 */
/* The user and system time of what a capture measures, by the kernel's own account. */
#ifndef LSK_CAPTURE_WORKLOAD_TIMES_H
#define LSK_CAPTURE_WORKLOAD_TIMES_H

#include <jansson.h>

#include "capture/workload/scope.h"

/* In seconds. Only differences mean anything. */
struct lsk_cpu_times {
	bool is_known;
	double user;
	double system;
};

struct lsk_cpu_times lsk_cpu_times_read(const struct lsk_config *config,
					const struct lsk_scope *scope);
/* Adds the difference to a description, if both are known. */
void lsk_cpu_times_describe(json_t *json, struct lsk_cpu_times start, struct lsk_cpu_times end);

#endif
