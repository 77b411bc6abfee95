// SPDX-License-Identifier: GPL-2.0
#include "query/syscalls.h"

#include "symbols/code/listing.h"

const char *lsk_syscall_name(uint32_t number)
{
	static const char *const names[] = {
#include LSK_SYSCALLS_FILE
	};

	return number < LSK_ARRAY_SIZE(names) ? names[number] : NULL;
}

/* A batched sample has only its function, and not the instruction. */
static bool frame_makes_syscall(const struct lsk_frame *frame)
{
	struct lsk_listing listing;
	bool found = false;

	if (!lsk_listing_read(&listing, frame->symbol))
		return false;
	lsk_vec_for_each(instruction, &listing.all) {
		if (instruction->control == LSK_CONTROL_SYSTEM)
			found |= frame->inexact ||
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

const char *lsk_stack_syscall(const struct lsk_stack *stack)
{
	const char *name;
	size_t i = 0;

	while (i < stack->depth && stack->frames[i]->symbol->object->kernel)
		i++;
	if (!i || i == stack->depth || !frame_makes_syscall(stack->frames[i]))
		return NULL;
	while (i + 1 < stack->depth && !symbol_names_call(stack->frames[i]->symbol) &&
	       stack->frames[i + 1]->symbol->object == stack->frames[i]->symbol->object)
		i++;
	name = lsk_symbol_brief_name(stack->frames[i]->symbol);
	return name + strspn(name, "_");
}
