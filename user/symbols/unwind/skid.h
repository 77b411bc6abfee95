/* SPDX-License-Identifier: GPL-2.0 */
/* An IBS tag has no registers, and its interrupt may come several calls and returns later. */
#ifndef LSK_SYMBOLS_UNWIND_SKID_H
#define LSK_SYMBOLS_UNWIND_SKID_H

#include "symbols/unwind/unwind.h"

/*
 * Takes the interrupt's @frames back to the sample's instruction, through the calls, returns and
 * jumps that are its branches. It leaves them as they are if those do not reach that far. If the
 * instruction may have run more than once in them, its last run is taken.
 */
void lsk_skid_undo(struct lsk_unwinder *unwinder, const struct lsk_space *space,
		   const struct lsk_sample *sample, lsk_unwound_vec *frames);

#endif
