/* SPDX-License-Identifier: GPL-2.0 */
/* Resource limits that a capture raises for itself, and that its command must not inherit. */
#ifndef LSK_CAPTURE_WORKLOAD_LIMITS_H
#define LSK_CAPTURE_WORKLOAD_LIMITS_H

#include <sys/resource.h>

/* As far as this user may, and for root at least to @wanted. Returns the new limit. */
rlim_t lsk_limit_raise(int resource, rlim_t wanted);
/* For a child before its exec. */
void lsk_limits_restore(void);

#endif
