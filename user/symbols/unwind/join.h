/* SPDX-License-Identifier: GPL-2.0 */
/* A PEBS record's LBRs give its inner frames. This joins them to the outer frames of a snapshot. */
#ifndef LSK_SYMBOLS_UNWIND_JOIN_H
#define LSK_SYMBOLS_UNWIND_JOIN_H

#include "symbols/unwind/unwind.h"

struct lsk_join {
	struct lsk_unwinder *unwinder;
	const struct lsk_space *space;
	const struct lsk_sample *sample; /* It has registers, and calls as its branches. */
	lsk_unwound_vec *frames;	 /* For the result. */
};

/*
 * Both return whether they could join. If not, the frames are those that the LBRs alone give. For
 * a sample in the kernel, the first frame only stands for its function.
 */

/* With the frames of the sample's own snapshot, which was taken a skid later. */
bool lsk_join_later(const struct lsk_join *join, const lsk_unwound_vec *later);
/* With those of the thread's anchor, as LSK_LBR_SENTINELS describes. They may be none. */
bool lsk_join_anchor(const struct lsk_join *join, const lsk_unwound_vec *anchor);

#endif
