// SPDX-License-Identifier: GPL-2.0
#include "symbols/names/naming.h"

#include "symbols/names/mangling.h"
#include "symbols/origin.h"

/* A signature says which function it is, unless each file may have its own. */
static bool inlined_is_same(const struct lsk_name *a, const struct lsk_name *b, const char *symbol)
{
	if (*a->details[LSK_DETAIL_SIGNATURE] && !lsk_mangled_may_be_local(symbol))
		return a->details[LSK_DETAIL_SIGNATURE] == b->details[LSK_DETAIL_SIGNATURE];
	return memcmp(a->details, b->details, sizeof(a->details)) == 0;
}

/*
 * The one symbol for every inlined copy of a function. Nothing lists a file's inlined functions, so
 * a name gets longer when a second function of that name turns up.
 */
static const struct lsk_symbol *inlined_symbol(struct lsk_binary *binary,
					       const struct lsk_inlined *call)
{
	struct lsk_name name = lsk_namesakes_name_inlined(lsk_binary_namesakes(binary), call);
	struct lsk_map_entry *first = lsk_map_insert(&binary->inlined, (uintptr_t)name.brief);
	struct lsk_function *function, *other;

	for (other = first->pointer; other; other = other->extras->next_namesake) {
		if (inlined_is_same(&name, other->name, call->name))
			return &other->symbol;
	}
	function = lsk_function_new(binary, NULL);
	function->symbol.known = function->symbol.inlined = true;
	lsk_function_extras(function)->next_namesake = first->pointer;
	first->pointer = function;
	for (other = function->extras->next_namesake; other; other = other->extras->next_namesake) {
		unsigned int shown = other->name->shown;

		lsk_names_distinguish(&name, other->name);
		if (other->name->shown != shown)
			lsk_function_set_name(other, *other->name);
	}
	lsk_function_set_name(function, name);
	return &function->symbol;
}

void lsk_site_read_levels(struct lsk_site *site)
{
	struct lsk_binary *binary = site->function->binary;
	const struct lsk_inlined *call = NULL, *inner = NULL;
	const struct lsk_image *image = NULL;
	uint64_t address;

	if (!site->levels_read && lsk_site_has_address(site))
		image = lsk_site_debug_image(site, &address);
	if (image)
		call = lsk_debug_info_inlined(image->debug_info, address);
	site->levels_read = true;
	if (!call)
		return;

	site->nr_levels = 1;
	for (const struct lsk_inlined *outer = call; outer; outer = outer->outer)
		site->nr_levels++;
	site->levels =
		lsk_arena_take(&binary->objects->arena, site->nr_levels * sizeof(*site->levels));
	for (struct lsk_site *level = site->levels;; level++) {
		level->frame = site->frame;
		level->frame.id = binary->objects->nr_sites++;
		level->function = site->function;
		level->levels_read = true;
		level->inlined_call = inner;
		if (!call)
			break;
		level->frame.symbol = inlined_symbol(binary, call);
		inner = call;
		call = call->outer;
	}
}

static void details_copy(const struct lsk_objects *from, struct lsk_objects *to)
{
	struct lsk_map shown = { 0 };

	lsk_vec_for_each(function, &from->functions) {
		const struct lsk_name *name = (*function)->name;

		if (name && name->shown)
			lsk_map_insert(&shown, (uintptr_t)lsk_intern_text(&to->texts, name->brief))
				->number |= name->shown;
	}
	lsk_vec_for_each(function, &to->functions) {
		const struct lsk_map_entry *entry = lsk_map_find(
			&shown, (uintptr_t)((*function)->name ? (*function)->name->brief :
								(*function)->symbol.name));

		if (!entry || !lsk_function_name(*function))
			continue;
		(*function)->name->shown |= entry->number;
		lsk_function_set_name(*function, *(*function)->name);
	}
	lsk_map_free(&shown);
}

void lsk_objects_agree_on_names(struct lsk_objects *a, struct lsk_objects *b)
{
	details_copy(a, b);
	details_copy(b, a);
	details_copy(a, b);
}
