/* SPDX-License-Identifier: GPL-2.0 */
/* Stopping the hardware's writes to memory when the kernel dies. */
#ifndef LSK_CRASH_H
#define LSK_CRASH_H

#include <linux/types.h>

void lsk_crash_init(void);
void lsk_crash_exit(void);
/* False if a crash kernel could start without our knowing. */
bool lsk_crash_is_watched(void);

#endif
