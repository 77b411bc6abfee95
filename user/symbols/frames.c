// SPDX-License-Identifier: GPL-2.0
#include "symbols/frames.h"

#include <inttypes.h>

#include "symbols/code/syntax.h"
#include "symbols/origin.h"

static void source_add(void *sources, const char *path)
{
	lsk_source_paths_add(sources, path);
}

static char *source_line_format(const struct lsk_site *site)
{
	struct lsk_binary *binary = site->function->binary;
	unsigned int number;
	g_autofree char *path = lsk_site_source(site, &number);
	uint64_t address;
	const struct lsk_image *image = lsk_site_debug_image(site, &address);

	if (!path)
		return NULL;
	if (image)
		lsk_debug_info_list_sources(image->debug_info, address, source_add,
					    &binary->sources);
	return lsk_format(
		"%s:%u",
		lsk_source_paths_shorten(&binary->objects->named_sources, &binary->sources, path),
		number);
}

static char *instruction_format(const struct lsk_site *site)
{
	const struct lsk_image *code = lsk_function_code(site->function);

	return code ? lsk_code_disassemble(code, site->frame.address, LSK_SYNTAX_ATT) : NULL;
}

static const char *text_recall(struct lsk_map *known, const struct lsk_site *site,
			       char *(*format)(const struct lsk_site *site))
{
	const char *text = lsk_map_pointer(known, site->frame.id);

	if (!text) {
		text = lsk_intern_take(&site->function->binary->objects->texts, format(site));
		lsk_map_insert(known, site->frame.id)->pointer = (char *)text;
	}
	return *text ? text : NULL;
}

const char *lsk_frame_source_line(const struct lsk_frame *frame)
{
	const struct lsk_site *site = lsk_frame_site(frame);

	if (!lsk_site_has_address(site))
		return NULL;
	return text_recall(&site->function->binary->objects->source_lines, site,
			   source_line_format);
}

const char *lsk_frame_instruction(const struct lsk_frame *frame)
{
	const struct lsk_site *site = lsk_frame_site(frame);

	if (frame->inexact)
		return NULL;
	return text_recall(&site->function->binary->objects->instructions, site,
			   instruction_format);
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
	const struct lsk_binary *binary = ((const struct lsk_function *)symbol)->binary;

	return symbol == &binary->rest->symbol ? binary->rest_label : symbol->name;
}

const char *lsk_symbol_brief_name(const struct lsk_symbol *symbol)
{
	const struct lsk_name *name = ((const struct lsk_function *)symbol)->name;

	return name ? name->brief : symbol->name;
}

char *lsk_symbol_format_mangled(const struct lsk_symbol *symbol)
{
	struct lsk_function *function = (struct lsk_function *)symbol;
	g_autofree char *mangled = NULL;
	struct lsk_name name;

	if (!function->extent || !lsk_function_name(function))
		return lsk_strdup(symbol->name);
	name = *function->name;
	mangled = lsk_format("%s%s", function->extent->name, function->extent->stub ? "@plt" : "");
	name.brief = mangled;
	name.shown &= ~(1U << LSK_DETAIL_SIGNATURE | 1U << LSK_DETAIL_VARIANT);
	return lsk_name_format(&name);
}

void lsk_symbol_note_stripped(const struct lsk_symbol *symbol)
{
	struct lsk_binary *binary = ((const struct lsk_function *)symbol)->binary;

	if (binary->image && !binary->image->debug && *binary->object.path == '/')
		lsk_missing_add_stripped(&binary->objects->missing, binary->object.path);
}

bool lsk_symbol_is_called(const struct lsk_symbol *symbol, const char *text)
{
	struct lsk_function *function = (struct lsk_function *)symbol;

	/* Each longer form has the short one in it, and working out the others is slow. */
	if (function->name || (strstr(text, symbol->name) && lsk_function_name(function)))
		return lsk_name_matches(function->name, text);
	return strcmp(symbol->name, text) == 0 || strcmp(lsk_symbol_label(symbol), text) == 0;
}

const char *lsk_stack_marker(const struct lsk_stack *stack)
{
	if (stack->state == LSK_STACK_TRUNCATED)
		return "[truncated]";
	return stack->state == LSK_STACK_STALE ? "[stale]" : NULL;
}
