/* SPDX-License-Identifier: GPL-2.0 */
/* Gives a capture's functions their names. symbols/names/names.h says what a name is made of. */
#ifndef LSK_SYMBOLS_NAMES_NAMING_H
#define LSK_SYMBOLS_NAMES_NAMING_H

#include "symbols/objects.h"

/* For one that has a symbol in its file's table, or in the kernel's. */
void lsk_function_name(struct lsk_function *function);
/* The one symbol for every inlined copy of the function that @call is of. */
const struct lsk_symbol *lsk_binary_inlined_symbol(struct lsk_binary *binary,
						   const struct lsk_inlined *call);
/* Where either has to tell functions of one name apart, both do. */
void lsk_objects_agree_on_names(struct lsk_objects *a, struct lsk_objects *b);

#endif
