/* SPDX-License-Identifier: GPL-2.0 */
/* How well CPUs are set up for a thread that must not be disturbed. */
#ifndef LSK_CAPTURE_MACHINE_AUDIT_H
#define LSK_CAPTURE_MACHINE_AUDIT_H

#include "capture/machine/check.h"

/*
 * A new array of { cpu, name, status, detail, fix }, where the status is ok, warn or unknown. It
 * only reads files, none of which makes the kernel interrupt a CPU, and it does not sleep.
 */
json_t *lsk_audit_cpus(const struct lsk_cpuset *cpus);
/* The same of the /proc and /sys under @root. */
json_t *lsk_audit_cpus_under(const char *root, const struct lsk_cpuset *cpus);

#endif
