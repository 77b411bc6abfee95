/* SPDX-License-Identifier: GPL-2.0 */
/* From a copy of a thread's registers and stack to its frames. */
#ifndef LSK_SYMBOLS_UNWIND_SNAPSHOT_H
#define LSK_SYMBOLS_UNWIND_SNAPSHOT_H

#include "symbols/unwind/cfi.h"
#include "symbols/unwind/unwind.h"

/* More than 64 KiB of stack can hold. Only wrong unwind tables come near it. */
#define LSK_UNWOUND_MAX 8200

/* Fills @frames with at most @most. Returns whether they reach the stack's root. */
bool lsk_snapshot_unwind(struct lsk_unwinder *unwinder, const struct lsk_space *space,
			 struct lsk_cfi_cursor cursor, size_t most, lsk_unwound_vec *frames);

/* A precise sample's registers, which are as its instruction left them. @memory may have none. */
struct lsk_cfi_cursor lsk_retired_cursor(const struct lsk_sample *sample,
					 const struct lsk_user_snapshot *memory);
/* Turns the frames that were unwound from those registers into those of the instruction. */
void lsk_retired_undo(struct lsk_unwinder *unwinder, const struct lsk_space *space, uint64_t ip,
		      lsk_unwound_vec *frames);
/* It is a call, or its code cannot be read. */
bool lsk_site_may_call(const struct lsk_site *site);
/* The return address of the call at @address, or just one inside it if its code cannot be read. */
uint64_t lsk_call_return_address(const struct lsk_site *site, uint64_t address);

/* Fills the unwinder's frames from the snapshot of @sample, as near to its instruction as can be. */
void lsk_sample_unwind(struct lsk_unwinder *unwinder, const struct lsk_space *space,
		       const struct lsk_sample *sample, size_t most);
/* The same, and gives @sample that user stack, which lasts until the next call. */
void lsk_sample_read_snapshot(struct lsk_unwinder *unwinder, const struct lsk_space *space,
			      struct lsk_sample *sample);

#endif
