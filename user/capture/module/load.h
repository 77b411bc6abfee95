/* SPDX-License-Identifier: GPL-2.0 */
/* Finding and loading the kernel module. */
#ifndef LSK_CAPTURE_MODULE_LOAD_H
#define LSK_CAPTURE_MODULE_LOAD_H

#include <stdbool.h>

bool lsk_module_is_loaded(void);

/*
 * The file that would be loaded, newly allocated, or NULL: kmod/RELEASE/lowskid.ko beside this
 * program, as in a build tree, or else the installed one. It loads nothing.
 */
char *lsk_module_find(void);

/* Does nothing if it is loaded. */
int lsk_module_load(void);

#endif
