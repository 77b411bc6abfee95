// SPDX-License-Identifier: GPL-2.0
#include "query/syscalls.h"

#include "query/place.h"
#include "symbols/code/listing.h"
#include "symbols/own.h"

#define WRAPPER_BYTES_MAX 512

const char *lsk_syscall_name(uint32_t number)
{
	static const char *const names[] = {
#include LSK_SYSCALLS_FILE
	};

	return number < LSK_ARRAY_SIZE(names) ? names[number] : NULL;
}

/* A batched sample has only its function, and not the instruction. */
static bool frame_makes_syscall(const struct lsk_frame *frame, bool anywhere)
{
	struct lsk_listing listing;
	bool found = false;

	if (!lsk_listing_read(&listing, frame->symbol))
		return false;
	lsk_vec_for_each(instruction, &listing.all) {
		if (instruction->control == LSK_CONTROL_SYSTEM)
			found |= anywhere || frame->inexact ||
				 instruction->address + instruction->length == frame->address;
	}
	lsk_listing_free(&listing);
	return found;
}

/* The C library makes many through a function that they share, which may have no name. */
static bool symbol_names_call(const struct lsk_symbol *symbol)
{
	return symbol->known && !strcasestr(symbol->name, "syscall_cancel") &&
	       !g_str_has_suffix(symbol->name, "Syscall6");
}

static const char *call_name(const struct lsk_stack *stack, size_t i)
{
	const char *name;

	while (i + 1 < stack->depth && !symbol_names_call(stack->frames[i]->symbol) &&
	       stack->frames[i + 1]->symbol->object == stack->frames[i]->symbol->object)
		i++;
	name = lsk_name_as_called(lsk_symbol_brief_name(stack->frames[i]->symbol));
	return name + strspn(name, "_");
}

const char *lsk_stack_syscall(const struct lsk_stack *stack)
{
	size_t i = 0;

	while (i < stack->depth && stack->frames[i]->symbol->object->kernel)
		i++;
	return i && i < stack->depth && frame_makes_syscall(stack->frames[i], false) ?
		       call_name(stack, i) :
		       NULL;
}

const char *lsk_stack_syscall_wrapper(const struct lsk_stack *stack)
{
	const struct lsk_frame *frame = stack->frames[0];
	const struct lsk_symbol *symbol = frame->symbol;

	/* The vDSO makes its system calls only where it cannot answer by itself. */
	if (symbol->object->kernel || *symbol->object->path != '/' || lsk_frame_is_own(frame) ||
	    lsk_symbol_end(symbol) - symbol->start > WRAPPER_BYTES_MAX)
		return NULL;
	return frame_makes_syscall(frame, true) ? call_name(stack, 0) : NULL;
}
