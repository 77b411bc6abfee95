/* SPDX-License-Identifier: GPL-2.0 */
/* A program may be overwritten while the recorder has its file mapped, which must not end the run. */
#ifndef LSK_CAPTURE_STACKS_GUARD_H
#define LSK_CAPTURE_STACKS_GUARD_H

/* From now on, this thread reads zeroes from a mapped file that has been cut short. */
void lsk_mappings_guard(void);

#endif
