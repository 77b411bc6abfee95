// SPDX-License-Identifier: GPL-2.0
#include "symbols/names/naming.h"

#include "symbols/names/mangling.h"

static struct lsk_namesakes *namesakes_of(struct lsk_binary *binary)
{
	struct lsk_objects *objects = binary->objects;
	bool kernel = binary->object.kernel;
	struct lsk_namesakes *namesakes = kernel ? &objects->kernel->namesakes : &binary->namesakes;

	namesakes->texts = &objects->texts;
	namesakes->symtab = kernel ? &objects->kernel_symtab : &binary->image->symtab;
	namesakes->image = binary->image;
	return namesakes;
}

static void function_rename(struct lsk_function *function)
{
	char *text = lsk_name_format(&function->name);

	function->label = lsk_intern_text(&function->binary->objects->texts, text);
	function->symbol.name = function->label;
	free(text);
}

void lsk_function_name(struct lsk_function *function)
{
	function->name = lsk_namesakes_name(namesakes_of(function->binary), function->extent);
	function_rename(function);
}

/* A signature says which function it is, unless each file may have its own. */
static bool inlined_is_same(const struct lsk_name *a, const struct lsk_name *b, const char *symbol)
{
	if (*a->details[LSK_DETAIL_SIGNATURE] && !lsk_mangled_may_be_local(symbol))
		return a->details[LSK_DETAIL_SIGNATURE] == b->details[LSK_DETAIL_SIGNATURE];
	return memcmp(a->details, b->details, sizeof(a->details)) == 0;
}

/* Nothing lists a file's inlined functions, so a name grows when its namesake is first met. */
const struct lsk_symbol *lsk_binary_inlined_symbol(struct lsk_binary *binary,
						   const struct lsk_inlined *call)
{
	struct lsk_name name = lsk_namesakes_name_inlined(namesakes_of(binary), call);
	struct lsk_map_entry *first = lsk_map_insert(&binary->inlined, (uintptr_t)name.brief);
	struct lsk_function *function, *other;

	for (other = first->pointer; other; other = other->next_namesake) {
		if (inlined_is_same(&name, &other->name, call->name))
			return &other->symbol;
	}
	function = lsk_function_new(binary, NULL);
	function->symbol.known = function->symbol.inlined = true;
	function->name = name;
	function->next_namesake = first->pointer;
	first->pointer = function;
	for (other = function->next_namesake; other; other = other->next_namesake) {
		unsigned int shown = other->name.shown;

		lsk_names_distinguish(&function->name, &other->name);
		if (other->name.shown != shown)
			function_rename(other);
	}
	function_rename(function);
	return &function->symbol;
}

static void details_lend(const struct lsk_objects *from, struct lsk_objects *to)
{
	struct lsk_map shown = { 0 };

	lsk_vec_for_each(function, &from->functions) {
		const struct lsk_name *name = &(*function)->name;

		if (name->shown)
			lsk_map_insert(&shown, (uintptr_t)lsk_intern_text(&to->texts, name->brief))
				->number |= name->shown;
	}
	lsk_vec_for_each(function, &to->functions) {
		const struct lsk_map_entry *entry =
			lsk_map_find(&shown, (uintptr_t)(*function)->name.brief);

		if (!entry)
			continue;
		(*function)->name.shown |= entry->number;
		function_rename(*function);
	}
	lsk_map_free(&shown);
}

void lsk_objects_agree_on_names(struct lsk_objects *a, struct lsk_objects *b)
{
	details_lend(a, b);
	details_lend(b, a);
	details_lend(a, b);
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
