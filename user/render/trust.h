/* SPDX-License-Identifier: GPL-2.0 */
/* How far to trust a profile: how it was captured, and what is missing from it. */
#ifndef LSK_RENDER_TRUST_H
#define LSK_RENDER_TRUST_H

#include "query/profile.h"
#include "render/table.h"

/* Lines of "Topic: sentence", newly allocated. */
char *lsk_trust_format(const struct lsk_profile *profile);
void lsk_trust_print(const struct lsk_profile *profile, FILE *out);
/* The command that made it, and its length. */
void lsk_trust_print_origin(const struct lsk_description *description, FILE *out);
json_t *lsk_trust_to_json(const struct lsk_profile *profile);
/* Null for a NULL @filter. */
json_t *lsk_trust_filter_to_json(const struct lsk_filter *filter);
void lsk_trust_set_fields(const struct lsk_profile *profile, struct lsk_table *table);
/* For formats with no room for it: the warnings alone, on standard error. */
void lsk_trust_warn(const struct lsk_profile *profile);
/* The same where there are several files. */
void lsk_trust_warn_of(const struct lsk_profile *profile, const char *name);
/* For results with no such header: what @filter took, on standard error. */
void lsk_trust_note_filter(const struct lsk_filter *filter);

#endif
