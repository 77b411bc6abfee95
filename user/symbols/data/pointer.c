// SPDX-License-Identifier: GPL-2.0
#include "symbols/data/pointer.h"

/* Each member of each union is tried, and unions nest. */
#define TRIES_MAX 1024

struct search {
	struct lsk_member_path *path;
	unsigned int tries;
};

uint64_t lsk_stride_join(uint64_t a, uint64_t b)
{
	return b ? lsk_stride_join(b, a % b) : a;
}

static uint64_t offset_wrap(int64_t offset, uint64_t size)
{
	int64_t rest = offset % (int64_t)size;

	return rest < 0 ? rest + size : (uint64_t)rest;
}

/* The old way to write a flexible array member is an array of one. */
static bool member_is_flexible(const struct lsk_type *type, const struct lsk_member *member)
{
	const struct lsk_type_parts *parts = lsk_type_parts(type);

	return type->kind == LSK_TYPE_STRUCT && member->type->kind == LSK_TYPE_ARRAY &&
	       member == &parts->members.items[parts->members.count - 1] &&
	       member->size <= member->type->target->size;
}

static bool member_covers(const struct lsk_type *type, const struct lsk_member *member,
			  uint64_t offset)
{
	return offset >= member->offset &&
	       (offset - member->offset < member->size || member_is_flexible(type, member));
}

/* The standard libraries keep an object that is constructed later in an array of bytes. */
static const struct lsk_type *storage_content(const struct lsk_type *type)
{
	const struct lsk_type_parts *parts = lsk_type_parts(type);
	const struct lsk_type *content;

	if (!type->is_library || !parts->arguments.count || !strstr(type->name, "::__aligned_"))
		return NULL;
	content = lsk_type_complete(parts->arguments.items[0]);
	return content->size == type->size ? content : NULL;
}

/* Rust's collections share their code by keeping a pointer to bytes. */
static const struct lsk_type *item_of_bytes(const struct lsk_type *holder)
{
	static const char *const collections[] = { "alloc::raw_vec::RawVec<",
						   "hashbrown::raw::RawTable<" };
	const struct lsk_type_parts *parts = lsk_type_parts(holder);

	for (size_t i = 0; i < LSK_ARRAY_SIZE(collections) && parts->arguments.count; i++) {
		if (g_str_has_prefix(holder->name, collections[i]))
			return parts->arguments.items[0];
	}
	return NULL;
}

/* A node may derive from its base in two steps, of which the first adds the value. */
static const struct lsk_type *item_find(const struct lsk_member_path *path,
					const struct lsk_type *target)
{
	for (size_t i = path->depth; i--;) {
		const struct lsk_type *holder = path->steps[i].type;
		const struct lsk_type *item = lsk_type_is_byte(target) ?
						      item_of_bytes(holder) :
						      lsk_type_find_subclass(target, holder);

		if (item)
			return item;
	}
	return NULL;
}

static struct lsk_pointer loaded_find(const struct lsk_member_path *path)
{
	const struct lsk_path_step *last = &path->steps[path->depth - 1];
	struct lsk_pointer loaded = { .type = last->type->target };

	if (last->type->kind != LSK_TYPE_POINTER || last->offset ||
	    loaded.type->kind == LSK_TYPE_VOID)
		return (struct lsk_pointer){ 0 };
	/* An array of buckets points to the items at one remove. */
	loaded.item = item_find(path, loaded.type->kind == LSK_TYPE_POINTER ? loaded.type->target :
									      loaded.type);
	return loaded;
}

static bool step_take(struct search *search, struct lsk_path_step step, uint64_t stride);

static bool member_take(struct search *search, const struct lsk_member *member, uint64_t offset,
			uint64_t stride)
{
	return step_take(
		search,
		(struct lsk_path_step){ member->type, offset - member->offset, .member = member },
		stride);
}

/* An empty base class covers a byte that another member has. */
static bool struct_take(struct search *search, struct lsk_path_step step, uint64_t stride)
{
	const struct lsk_type *content = storage_content(step.type);

	if (content)
		return step_take(search, (struct lsk_path_step){ content, .offset = step.offset },
				 stride);
	lsk_vec_for_each(member, &lsk_type_parts(step.type)->members) {
		if (member_covers(step.type, member, step.offset) &&
		    member_take(search, member, step.offset, stride))
			return true;
	}
	return false;
}

/*
 * What is loaded from a union and then followed is its pointer, if it has only one kind. Rust may
 * keep the discriminant in a value that a member cannot have.
 */
static bool union_take(struct search *search, struct lsk_path_step step, uint64_t stride)
{
	struct lsk_member_path *path = search->path;
	const struct lsk_member *found = NULL, *discriminant = NULL;
	struct lsk_pointer loaded = { 0 };
	size_t depth = path->depth, count = 0;
	bool pointers_differ = false;

	lsk_vec_for_each(member, &lsk_type_parts(step.type)->members) {
		if (!member_covers(step.type, member, step.offset) ||
		    !member_take(search, member, step.offset, stride))
			continue;
		if (member->is_discriminant) {
			discriminant = member;
		} else {
			found = member;
			count++;
		}
		if (path->steps[path->depth - 1].type->kind == LSK_TYPE_POINTER) {
			pointers_differ |= !path->loaded.type ||
					   (loaded.type && loaded.type != path->loaded.type);
			loaded = path->loaded;
		}
		path->depth = depth;
	}
	if (count > 1) {
		path->loaded = pointers_differ ? (struct lsk_pointer){ 0 } : loaded;
		return true;
	}
	found = found ?: discriminant;
	return found && member_take(search, found, step.offset, stride);
}

static bool element_take(struct search *search, struct lsk_path_step step, uint64_t stride)
{
	const struct lsk_type *element = step.type->target;
	struct lsk_member_path *path = search->path;
	uint64_t within = element->size ? step.offset % element->size : 0;
	bool index_varies = stride || !step.type->size || step.offset >= step.type->size;
	size_t depth = path->depth;

	if (!element->size ||
	    !step_take(search, (struct lsk_path_step){ element, within, NULL, index_varies },
		       stride % element->size ? stride : 0))
		return false;
	for (size_t i = 0; index_varies && i < depth; i++)
		path->steps[i].offset -= step.offset - within;
	return true;
}

static bool step_take(struct search *search, struct lsk_path_step step, uint64_t stride)
{
	struct lsk_member_path *path = search->path;
	size_t depth = path->depth;
	bool is_found = false;

	if (depth == LSK_PATH_STEPS || ++search->tries > TRIES_MAX)
		return false;
	path->steps[path->depth++] = step;
	if (step.type->kind == LSK_TYPE_STRUCT) {
		is_found = struct_take(search, step, stride);
	} else if (step.type->kind == LSK_TYPE_UNION) {
		is_found = union_take(search, step, stride);
	} else if (step.type->kind == LSK_TYPE_ARRAY) {
		is_found = element_take(search, step, stride);
	} else if (step.type->size && !stride) {
		is_found = true;
		path->loaded = loaded_find(path);
	}
	if (!is_found)
		path->depth = depth;
	return is_found;
}

static bool path_search(struct lsk_member_path *path, const struct lsk_type *type, uint64_t offset,
			uint64_t stride)
{
	struct search search = { path, 0 };

	path->depth = 0;
	path->member_varies = false;
	return step_take(&search, (struct lsk_path_step){ type, .offset = offset }, stride);
}

static bool offset_is_flexible(const struct lsk_type *type, int64_t offset)
{
	const struct lsk_type_parts *parts = lsk_type_parts(type);
	const struct lsk_member *last =
		parts->members.count ? &parts->members.items[parts->members.count - 1] : NULL;

	return last && member_is_flexible(type, last) && offset >= (int64_t)last->offset;
}

/* A hash table's control bytes lie after its pointer, at any byte, and its items before. */
static const struct lsk_type *object_type(struct lsk_pointer pointer)
{
	const struct lsk_type *type = lsk_type_complete(pointer.type);

	if (!pointer.item || type->kind == LSK_TYPE_POINTER)
		return type;
	if (lsk_type_is_byte(type) && pointer.stride % LSK_MAX(pointer.item->size, 1))
		return type;
	return pointer.item;
}

/* Such as node->child[i], written as a choice between node->left and node->right. */
static bool varying_member_follow(struct lsk_member_path *path, const struct lsk_type *type,
				  uint64_t offset, uint64_t stride)
{
	struct lsk_pointer neighbour = { 0 };

	if (path_search(path, type, offset + stride, 0) ||
	    (offset >= stride && path_search(path, type, offset - stride, 0)))
		neighbour = path->loaded;
	if (!path_search(path, type, offset, 0))
		return false;
	if (neighbour.type != path->loaded.type && offset >= stride) {
		neighbour = path->loaded;
		if (!path_search(path, type, offset - stride, 0))
			neighbour.type = NULL;
	}
	if (neighbour.type != path->loaded.type)
		path->loaded = (struct lsk_pointer){ 0 };
	path->depth = 1;
	path->member_varies = true;
	return true;
}

/*
 * Beyond its object there may be an outer one, or a subclass's members, or a payload. Only a stride
 * shows that there is another of the same.
 */
static bool object_follow(struct lsk_member_path *path, const struct lsk_type *type, int64_t offset,
			  uint64_t stride)
{
	for (; type->kind == LSK_TYPE_ARRAY && type->target->size; type = type->target)
		stride = lsk_stride_join(stride, type->target->size);
	if (!type->size)
		return offset_is_flexible(type, offset) && path_search(path, type, offset, stride);
	if (!lsk_type_has_members(type))
		return path_search(path, type,
				   stride % type->size ? 0 : offset_wrap(offset, type->size), 0);
	if (offset_is_flexible(type, offset))
		return path_search(path, type, offset, stride);
	if (stride && stride % type->size == 0)
		return path_search(path, type, offset_wrap(offset, type->size), 0);
	if ((uint64_t)offset >= type->size)
		return false;
	return path_search(path, type, offset, stride) ||
	       (stride && varying_member_follow(path, type, offset, stride));
}

bool lsk_pointer_follow(struct lsk_member_path *path, struct lsk_pointer pointer)
{
	const struct lsk_type *type = object_type(pointer);

	/* What points to the bytes of items points to many. */
	if (pointer.item && type == pointer.item && lsk_type_is_byte(pointer.type))
		pointer.stride = type->size;
	if (!object_follow(path, type, pointer.offset, pointer.stride))
		return false;
	if (pointer.item && !path->loaded.item &&
	    (path->loaded.type == pointer.type || type->kind == LSK_TYPE_POINTER))
		path->loaded.item = pointer.item;
	return true;
}

bool lsk_pointer_holds(struct lsk_pointer outer, struct lsk_pointer inner)
{
	const struct lsk_type *wanted = lsk_type_complete(inner.type);
	struct lsk_member_path path;

	if (outer.type == inner.type && outer.offset == inner.offset)
		return true;
	/* The inner object may begin with padding, or with a union that hides it. */
	if ((uint64_t)inner.offset >= wanted->size) {
		outer.offset -= inner.offset;
		inner.offset = 0;
	}
	if (!lsk_pointer_follow(&path, outer) || path.member_varies)
		return false;
	for (size_t i = 0; i < path.depth; i++) {
		if (path.steps[i].type == wanted && path.steps[i].offset == (uint64_t)inner.offset)
			return true;
	}
	return false;
}

bool lsk_pointer_widen(struct lsk_pointer *pointer, const struct lsk_type *outer)
{
	struct lsk_member_path path;
	struct lsk_pointer found = { 0 };

	lsk_vec_for_each(member, &lsk_type_parts(outer)->members) {
		struct lsk_pointer widened = { outer, .offset = pointer->offset + member->offset };

		if (member->type != pointer->type || !lsk_pointer_follow(&path, widened))
			continue;
		if (found.type)
			return false;
		found = widened;
	}
	if (found.type)
		*pointer = found;
	return found.type;
}

/* The outermost type that both paths have, at the same offset in it. */
static bool paths_join(struct lsk_pointer *joined, const struct lsk_member_path *a,
		       const struct lsk_member_path *b)
{
	for (size_t i = 0; i < a->depth; i++) {
		for (size_t j = 0; j < b->depth; j++) {
			const struct lsk_path_step *step = &a->steps[i], *other = &b->steps[j];

			if (step->type != other->type || step->offset != other->offset)
				continue;
			*joined = (struct lsk_pointer){ step->type, .offset = step->offset };
			if (step->member && step->member->is_base && !step->member->offset)
				joined->item = step[-1].type;
			else if (other->member && other->member->is_base && !other->member->offset)
				joined->item = other[-1].type;
			/* Only a library's containers are known to hold nothing else. */
			if (joined->item && (!joined->item->is_library ||
					     !lsk_type_parts(joined->item)->arguments.count))
				joined->item = NULL;
			return true;
		}
	}
	return false;
}

bool lsk_pointer_join(struct lsk_pointer *joined, struct lsk_pointer a, struct lsk_pointer b)
{
	uint64_t stride = lsk_stride_join(a.stride, b.stride);
	struct lsk_member_path paths[2];

	if (a.type == b.type || lsk_type_complete(a.type) == lsk_type_complete(b.type)) {
		uint64_t distance = a.offset > b.offset ? (uint64_t)a.offset - b.offset :
							  (uint64_t)b.offset - a.offset;

		if (a.item && b.item && a.item != b.item)
			return false;
		*joined = (struct lsk_pointer){ a.type, a.item ?: b.item, a.offset,
						lsk_stride_join(stride, distance) };
		return true;
	}
	if (!lsk_pointer_follow(&paths[0], a) || !lsk_pointer_follow(&paths[1], b) ||
	    paths[0].member_varies || paths[1].member_varies ||
	    !paths_join(joined, &paths[0], &paths[1]))
		return false;
	if (joined->type == a.type && a.item)
		joined->item = a.item;
	else if (joined->type == b.type && b.item)
		joined->item = b.item;
	if (joined->type->size && stride % joined->type->size == 0)
		joined->stride = stride;
	return true;
}
