/* SPDX-License-Identifier: GPL-2.0 */
/* The libraries that a build may lack. A file in without/ then stands in for the code that uses it. */
#ifndef LSK_BASE_LIBRARIES_H
#define LSK_BASE_LIBRARIES_H

#include <stdbool.h>

enum lsk_library {
	LSK_LIBRARY_CSV,
	LSK_LIBRARY_IPT,
	LSK_LIBRARY_ZYDIS,
};

bool lsk_library_is_present(enum lsk_library library);
/* Fails if the build lacks it, with a message that begins "@what needs" and gives the fix. */
int lsk_library_require(enum lsk_library library, const char *what);

#endif
