// SPDX-License-Identifier: GPL-2.0
#include "symbols/data/fields.h"

#include <inttypes.h>

#include "symbols/code/code.h"
#include "symbols/origin.h"

#define UNTYPED(reason, name, text) \
	[LSK_UNTYPED_##reason] = { { LSK_UNTYPED_##reason, .type = unknown }, name, text }

/* Equal names have one address. */
static const char unknown[] = "[unknown]";

static const struct {
	struct lsk_field field;
	const char *name;
	const char *text;
} reasons[LSK_UNTYPED_REASONS] = {
	UNTYPED(IMPRECISE, "imprecise", "the sample is not precise"),
	UNTYPED(NO_CODE, "no_code", "the code cannot be read"),
	UNTYPED(NO_ACCESS, "no_access", "the instruction makes no such access"),
	UNTYPED(NO_DEBUG_INFO, "no_debug_info", "the function has no debug information"),
	UNTYPED(NO_VARIABLE, "no_variable", "no variable leads to the address"),
	UNTYPED(SEVERAL, "several_types", "the address comes from pointers to several types"),
	UNTYPED(DECLARED, "declared_only", "the type is declared and never defined"),
	UNTYPED(OUTSIDE, "outside_type", "the address is in no member of its pointer's type"),
	UNTYPED(THREAD_LOCAL, "thread_local", "the data is thread-local"),
};

/* Spills, saved registers and return addresses; then constants, jump tables and the GOT. */
static const struct lsk_field on_stack = { .type = "[stack]" };
static const struct lsk_field in_file = { .type = "[static]" };

const struct lsk_field *lsk_field_untyped(enum lsk_untyped reason)
{
	return &reasons[reason].field;
}

const char *lsk_untyped_name(enum lsk_untyped reason)
{
	return reasons[reason].name;
}

const char *lsk_untyped_text(enum lsk_untyped reason)
{
	return reasons[reason].text;
}

/* The user's own class inside a library's node, pair or box, or else the outermost. */
static size_t root_choose(const struct lsk_member_path *path)
{
	for (size_t i = 0; i < path->depth; i++) {
		if (lsk_type_has_members(path->steps[i].type) && !path->steps[i].type->is_library &&
		    strcmp(path->steps[i].type->name, "(unnamed)") != 0)
			return i;
	}
	return 0;
}

/* In the user's class, a library's is one member, but for the two halves of a pair. */
static bool member_is_shown(const struct lsk_path_step *step, const struct lsk_type *root)
{
	return step->member->name && (root->is_library || !step[-1].type->is_library ||
				      g_str_has_prefix(step[-1].type->name, "std::pair<"));
}

/* The named members that overlap at @step, in a union or as bit fields. */
static void overlaps_append(GString *name, const struct lsk_path_step *step)
{
	const char *separator = name->len ? "." : "";

	lsk_vec_for_each(member, &lsk_type_parts(step->type)->members) {
		if (!member->name || step->offset - member->offset >= member->size)
			continue;
		g_string_append_printf(name, "%s%s", separator, member->name);
		separator = "|";
	}
}

static char *name_format(const struct lsk_path_step *first, const struct lsk_path_step *last)
{
	GString *name = g_string_new(NULL);

	for (const struct lsk_path_step *step = first + 1; step <= last; step++) {
		if (step->index_varies)
			g_string_append(name, "[]");
		else if (step[-1].type->kind == LSK_TYPE_ARRAY)
			g_string_append_printf(name, "[%" PRIu64 "]",
					       step[-1].offset / step->type->size);
		else if (step->member && step->member->bits)
			overlaps_append(name, step - 1);
		else if (step->member && member_is_shown(step, first->type))
			g_string_append_printf(name, "%s%s", name->len ? "." : "",
					       step->member->name);
	}
	if (last->type->kind == LSK_TYPE_UNION &&
	    (last == first || !last->member || !last->member->name) &&
	    (!last->type->is_library || !name->len))
		overlaps_append(name, last);
	return g_string_free(name, !name->len);
}

static const struct lsk_field *field_intern(struct lsk_fields *fields,
					    const struct lsk_member_path *path)
{
	const struct lsk_path_step *first = &path->steps[root_choose(path)];
	const struct lsk_path_step *last = &path->steps[path->depth - 1];
	bool is_compound = lsk_type_has_members(first->type);
	struct lsk_field field = { .type = first->type->name, .has_offset = !path->member_varies };
	char *name = field.has_offset ? name_format(first, last) : NULL;
	struct lsk_interned *entry;
	uint64_t key[4];

	field.name = name ? lsk_intern_take(&fields->names, name) : NULL;
	field.offset = is_compound && field.has_offset ? first->offset : 0;
	/* A pointer to a declaration and one to its definition have one name. */
	key[0] = is_compound ? (uintptr_t)first->type : (uintptr_t)field.type;
	key[1] = (uintptr_t)field.name;
	key[2] = field.offset;
	key[3] = field.has_offset;
	entry = lsk_intern(&fields->by_identity, key, sizeof(key));
	if (entry->value)
		return entry->value;
	for (const struct lsk_path_step *step = first; step <= last; step++)
		lsk_vec_push(&field.steps, *step);
	return entry->value = g_memdup2(&field, sizeof(field));
}

static const struct lsk_field *field_of(struct lsk_fields *fields,
					const struct lsk_memory_operands *operands, bool store)
{
	const struct lsk_tracked *address = &operands->address[store];
	struct lsk_member_path path;

	if (!operands->has[store])
		return lsk_field_untyped(LSK_UNTYPED_NO_ACCESS);
	if (operands->is_thread_local[store])
		return lsk_field_untyped(LSK_UNTYPED_THREAD_LOCAL);
	switch (address->origin) {
	case LSK_ORIGIN_INTEGER:
		return lsk_field_untyped(LSK_UNTYPED_NO_VARIABLE);
	case LSK_ORIGIN_STATIC:
		return &in_file;
	case LSK_ORIGIN_FRAME:
		return &on_stack;
	case LSK_ORIGIN_MIXED:
		return lsk_field_untyped(LSK_UNTYPED_SEVERAL);
	case LSK_ORIGIN_TYPED:
		break;
	}
	if (lsk_pointer_follow(&path, address->at))
		return field_intern(fields, &path);
	return lsk_field_untyped(lsk_type_complete(address->at.type)->kind == LSK_TYPE_DECLARED ?
					 LSK_UNTYPED_DECLARED :
					 LSK_UNTYPED_OUTSIDE);
}

static struct lsk_field_pair answers_untyped(enum lsk_untyped reason)
{
	return (struct lsk_field_pair){ { lsk_field_untyped(reason), lsk_field_untyped(reason) } };
}

/* Even without debug information, the instruction says whether it loads or stores. */
static struct lsk_field_pair answers_undescribed(const struct lsk_image *image, uint64_t address)
{
	struct lsk_field_pair answers = answers_untyped(LSK_UNTYPED_NO_ACCESS);
	struct lsk_memory_operands operands;

	lsk_transfer_find_accesses(image, address, &operands);
	for (int store = 0; store < 2; store++) {
		if (operands.has[store])
			answers.fields[store] =
				operands.address[store].origin == LSK_ORIGIN_FRAME ?
					&on_stack :
					lsk_field_untyped(LSK_UNTYPED_NO_DEBUG_INFO);
	}
	return answers;
}

static struct lsk_field_pair answers_find(struct lsk_fields *fields, const struct lsk_frame *frame)
{
	const struct lsk_site *site = lsk_frame_site(frame);
	const struct lsk_image *code = lsk_function_code(site->function), *image;
	const struct lsk_memory_operands *operands;
	struct lsk_instruction instruction;
	Dwarf_Die function;
	uint64_t address;

	if (frame->inexact)
		return answers_untyped(LSK_UNTYPED_IMPRECISE);
	if (!code || !lsk_code_decode(code, frame->address, &instruction))
		return answers_untyped(LSK_UNTYPED_NO_CODE);
	image = lsk_site_debug_image(site, &address);
	if (!image || gelf_getclass(image->elf) != ELFCLASS64 ||
	    !lsk_debug_info_function(image->debug_info, address, &function))
		return answers_undescribed(code, frame->address);

	operands = lsk_inferences_find(&fields->inferences, image, &function, address);
	if (!operands)
		return answers_undescribed(code, frame->address);
	return (struct lsk_field_pair){ { field_of(fields, operands, false),
					  field_of(fields, operands, true) } };
}

static const struct lsk_field_pair *answers_get(struct lsk_fields *fields,
						const struct lsk_frame *frame)
{
	struct lsk_field_pair *answers;

	while (fields->by_frame.count <= frame->id)
		lsk_vec_push(&fields->by_frame, (struct lsk_field_pair){ 0 });
	answers = &fields->by_frame.items[frame->id];
	if (!answers->fields[0])
		*answers = answers_find(fields, frame);
	return answers;
}

bool lsk_fields_is_store(struct lsk_fields *fields, const struct lsk_frame *frame)
{
	const struct lsk_field_pair *answers = answers_get(fields, frame);
	const struct lsk_field *load = answers->fields[0], *store = answers->fields[1];

	if (store->untyped == LSK_UNTYPED_NO_ACCESS || store->untyped == LSK_UNTYPED_NO_CODE)
		return false;
	return store != &on_stack || load == store || load->untyped == LSK_UNTYPED_NO_ACCESS;
}

const struct lsk_field *lsk_fields_find(struct lsk_fields *fields, const struct lsk_frame *frame,
					bool store)
{
	const struct lsk_field_pair *answers = answers_get(fields, frame);

	/* Some events, such as page faults, do not say which of the two they counted. */
	return answers->fields[store ^ (answers->fields[store]->untyped == LSK_UNTYPED_NO_ACCESS)];
}

const struct lsk_field *lsk_fields_find_typed(struct lsk_fields *fields,
					      const struct lsk_frame *frame)
{
	const struct lsk_field_pair *answers = answers_get(fields, frame);

	for (int store = 0; store < 2; store++) {
		if (answers->fields[store]->steps.count)
			return answers->fields[store];
	}
	return NULL;
}

char *lsk_field_format(const struct lsk_field *field)
{
	if (!field || !field->steps.count)
		return NULL;
	return field->name ? lsk_format("%s%s%s", field->type, *field->name == '[' ? "" : ".",
					field->name) :
			     lsk_strdup(field->type);
}

static void field_free(void *pointer)
{
	struct lsk_field *field = pointer;

	lsk_vec_free(&field->steps);
	free(field);
}

void lsk_fields_free(struct lsk_fields *fields)
{
	lsk_vec_free(&fields->by_frame);
	lsk_intern_free_full(&fields->by_identity, field_free);
	lsk_intern_free(&fields->names);
	lsk_inferences_free(&fields->inferences);
}
