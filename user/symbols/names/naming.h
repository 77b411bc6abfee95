/* SPDX-License-Identifier: GPL-2.0 */
/* Names that depend on more than a symbol table: of inlined functions, and across two captures. */
#ifndef LSK_SYMBOLS_NAMES_NAMING_H
#define LSK_SYMBOLS_NAMES_NAMING_H

#include "symbols/objects.h"

/* Fills in the site's levels, the first time. */
void lsk_site_read_levels(struct lsk_site *site);
/* Where either has to tell functions of one name apart, both do. */
void lsk_objects_agree_on_names(struct lsk_objects *a, struct lsk_objects *b);

#endif
