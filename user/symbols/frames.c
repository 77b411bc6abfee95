// SPDX-License-Identifier: GPL-2.0
#include "symbols/frames.h"

#include <inttypes.h>

#include "symbols/objects.h"

const char *lsk_frame_source_line(const struct lsk_frame *frame)
{
	struct lsk_site *site = lsk_frame_site(frame);
	struct lsk_binary *binary = site->function->binary;

	if (!binary->image || !lsk_site_has_address(site))
		return NULL;
	if (!site->source_line) {
		unsigned int number;
		g_autofree char *path =
			lsk_debug_info_source(binary->image->debug_info, frame->address, &number);

		site->source_line = lsk_source_line_intern(&binary->objects->texts, path, number);
	}
	return *site->source_line ? site->source_line : NULL;
}

const char *lsk_frame_instruction(const struct lsk_frame *frame)
{
	struct lsk_site *site = (struct lsk_site *)frame;
	struct lsk_binary *binary = site->function->binary;

	if (!binary->image || frame->inexact)
		return NULL;
	if (!site->instruction)
		site->instruction =
			lsk_intern_take(&binary->objects->texts,
					lsk_code_disassemble(binary->image, frame->address));
	return *site->instruction ? site->instruction : NULL;
}

char *lsk_frame_format(const struct lsk_frame *frame)
{
	const struct lsk_symbol *symbol = &lsk_frame_site(frame)->function->symbol;

	if (!symbol->known)
		return lsk_format("%s+0x%" PRIx64, symbol->object->name, frame->address);
	if (!lsk_site_has_address(lsk_frame_site(frame)))
		return lsk_strdup(symbol->name);
	return lsk_format("%s+0x%" PRIx64, symbol->name, frame->address - symbol->start);
}

const char *lsk_symbol_label(const struct lsk_symbol *symbol)
{
	return ((const struct lsk_function *)symbol)->label;
}

const char *lsk_symbol_brief_name(const struct lsk_symbol *symbol)
{
	return ((const struct lsk_function *)symbol)->name.brief ?: symbol->name;
}

bool lsk_symbol_is_called(const struct lsk_symbol *symbol, const char *text)
{
	const struct lsk_function *function = (const struct lsk_function *)symbol;

	if (function->name.brief)
		return lsk_name_matches(&function->name, text);
	return strcmp(symbol->name, text) == 0 || strcmp(function->label, text) == 0;
}

const char *lsk_stack_marker(const struct lsk_stack *stack)
{
	if (stack->state == LSK_STACK_TRUNCATED)
		return "[truncated]";
	return stack->state == LSK_STACK_STALE ? "[stale]" : NULL;
}
