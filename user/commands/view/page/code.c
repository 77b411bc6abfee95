// SPDX-License-Identifier: GPL-2.0
#include "commands/view/page/code.h"

/* For all events together. A step takes about 80 bytes of the page. */
#define FUNCTIONS_MAX 300
#define STEPS_MAX     25000

static uint64_t symbol_key(unsigned int event, const struct lsk_symbol *symbol)
{
	return (uint64_t)event << 32 | symbol->id;
}

static size_t shown_steps(const struct lsk_annotated_function *function)
{
	size_t count = 0;

	for (size_t i = 0; i < function->steps.count; i++)
		count += lsk_annotated_step_is_near_use(function, i);
	return count;
}

static void functions_fill(struct lsk_page_code *code, struct lsk_annotation *annotation)
{
	size_t tries = FUNCTIONS_MAX / code->annotations.count;
	size_t room = STEPS_MAX / code->annotations.count;

	code->left_out += annotation->functions.count;
	for (size_t i = 0; i < annotation->functions.count && i < tries; i++) {
		struct lsk_annotated_function *function = annotation->functions.items[i];
		size_t steps;

		lsk_annotation_fill(annotation, function);
		steps = shown_steps(function);
		if (steps > room)
			continue;
		room -= steps;
		code->left_out--;
		lsk_vec_push(&code->listings,
			     (struct lsk_page_listing){ function, annotation->event });
		lsk_map_insert(&code->by_symbol, symbol_key(annotation->event, function->symbol))
			->pointer = function;
	}
}

void lsk_page_code_gather(struct lsk_page_code *code, const struct lsk_content *content)
{
	const struct lsk_profile *profile = &content->profile;

	*code = (struct lsk_page_code){ 0 };
	for (unsigned int event = 0; event < profile->description->nr_events; event++) {
		struct lsk_annotation *annotation;

		if (!profile->events[event].samples)
			continue;
		annotation = *lsk_vec_push(&code->annotations, lsk_alloc(sizeof(*annotation)));
		lsk_annotation_gather(annotation, profile, NULL, event, NULL);
	}
	lsk_vec_for_each(annotation, &code->annotations)
		functions_fill(code, *annotation);
}

uint32_t lsk_page_code_step(const struct lsk_page_code *code,
			    const struct lsk_profile_bucket *bucket)
{
	const struct lsk_frame *frame = bucket->stack->frames[0];
	const struct lsk_annotated_function *function =
		lsk_map_pointer(&code->by_symbol, symbol_key(bucket->event, frame->symbol));

	if (!function)
		return 0;
	return lsk_annotated_step_holding(function, frame->address) - function->steps.items + 1;
}

void lsk_page_code_free(struct lsk_page_code *code)
{
	lsk_vec_for_each(annotation, &code->annotations) {
		lsk_annotation_free(*annotation);
		free(*annotation);
	}
	lsk_vec_free(&code->annotations);
	lsk_vec_free(&code->listings);
	lsk_map_free(&code->by_symbol);
}
