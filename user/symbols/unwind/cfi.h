/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From a frame's registers to its caller's. libdw reads the unwind tables; what it finds for an
 * address is kept here in a form that takes a few loads to apply.
 */
#ifndef LSK_SYMBOLS_UNWIND_CFI_H
#define LSK_SYMBOLS_UNWIND_CFI_H

#include "base/containers/intern.h"
#include "format/event.h"
#include "symbols/elf/image.h"

/* One row of an unwind table. */
struct lsk_cfi_row;

/* For code that has no tables: before its first push, and between push %rbp and pop %rbp. */
extern const struct lsk_cfi_row *const lsk_cfi_at_entry;
extern const struct lsk_cfi_row *const lsk_cfi_by_frame_pointer;
extern const struct lsk_cfi_row *const lsk_cfi_outermost;

/* NULL if the tables do not cover @address. Equal rows share one place in @rows. */
const struct lsk_cfi_row *lsk_cfi_find(struct lsk_intern *rows, struct lsk_image *image,
				       uint64_t address);
/* The same from the machine code alone. @address is an instruction's. */
const struct lsk_cfi_row *lsk_cfi_infer(struct lsk_intern *rows, const struct lsk_image *image,
					uint64_t address);
/* Both take NULL. The code begins a process or a thread, and has no caller. */
bool lsk_cfi_is_outermost(const struct lsk_cfi_row *row);
/* Its "caller" was interrupted by a signal, and made no call. */
bool lsk_cfi_is_signal(const struct lsk_cfi_row *row);

struct lsk_cfi_cursor {
	const struct lsk_user_snapshot *snapshot;
	uint32_t valid; /* A bit for each register. */
	uint64_t registers[LSK_REGS];
	bool interrupted; /* LSK_REG_IP is no return address. */
};

/* False if the snapshot lacks the instruction or the stack pointer. */
bool lsk_cfi_begin(struct lsk_cfi_cursor *cursor, const struct lsk_user_snapshot *snapshot);
/* False if the snapshot does not hold the caller, or @row is NULL. */
bool lsk_cfi_step(struct lsk_cfi_cursor *cursor, const struct lsk_cfi_row *row);
/* 0 if it is unknown. A step that fails may still find it. */
uint64_t lsk_cfi_stack_pointer(const struct lsk_cfi_cursor *cursor);
/* After a step, for a caller that is known from elsewhere. */
void lsk_cfi_set_caller(struct lsk_cfi_cursor *cursor, uint64_t return_address);

#endif
