/* SPDX-License-Identifier: GPL-2.0 */
/* The module's driver, with perf_event beside it for the software events and tracepoints. */
#ifndef LSK_CAPTURE_PERF_BESIDE_H
#define LSK_CAPTURE_PERF_BESIDE_H

#include "capture/driver.h"

/* Takes @module, and closes it. */
struct lsk_driver *lsk_perf_beside(struct lsk_driver *module);

#endif
