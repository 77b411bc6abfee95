// SPDX-License-Identifier: GPL-2.0
#include "render/notes.h"

#include "render/prose.h"

void lsk_notes_free(lsk_notes *notes)
{
	lsk_vec_for_each(text, notes)
		free(*text);
	lsk_vec_free(notes);
}

void lsk_notes_print(const lsk_notes *notes, const char *heading, FILE *out)
{
	if (notes->count)
		fputs(heading, out);
	lsk_vec_for_each(text, notes) {
		fputs("- ", out);
		lsk_prose_print(out, 2, *text);
	}
}

json_t *lsk_notes_to_json(const lsk_notes *notes)
{
	json_t *array = json_array();

	lsk_vec_for_each(text, notes)
		json_array_append_new(array, lsk_json_text(*text));
	return array;
}
