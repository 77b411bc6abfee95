/* SPDX-License-Identifier: GPL-2.0 */
/* Which driver a capture takes. */
#ifndef LSK_CAPTURE_CHOICE_H
#define LSK_CAPTURE_CHOICE_H

#include "capture/driver.h"
#include "capture/target.h"

/*
 * NULL if that one cannot be used here, or with LSK_DRIVER_AUTO if neither can. The first time that
 * it is perf_event, it says what the module would add.
 */
struct lsk_driver *lsk_driver_open(enum lsk_driver_choice choice);

#endif
