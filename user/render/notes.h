/* SPDX-License-Identifier: GPL-2.0 */
/* A list of short paragraphs, such as a report's findings or its limits. All zeroes is empty. */
#ifndef LSK_RENDER_NOTES_H
#define LSK_RENDER_NOTES_H

#include "base/containers/vec.h"
#include "base/json.h"

typedef LSK_VEC(char *) lsk_notes;

#define lsk_notes_add(notes, ...) lsk_vec_push(notes, lsk_format(__VA_ARGS__))

void lsk_notes_free(lsk_notes *notes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lsk_notes, lsk_notes_free)

/* As a bulleted list after @heading. Nothing if there are none. */
void lsk_notes_print(const lsk_notes *notes, const char *heading, FILE *out);
json_t *lsk_notes_to_json(const lsk_notes *notes);

#endif
