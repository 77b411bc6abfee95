// SPDX-License-Identifier: GPL-2.0
#include "base/libraries.h"

#include <string.h>

#include "base/error.h"

static const struct {
	const char *word; /* In LSK_WITHOUT, which the build defines. */
	const char *name;
	const char *deb;
	const char *rpm;
} libraries[] = {
	[LSK_LIBRARY_CSV] = { "csv", "libcsv", "libcsv-dev", "libcsv-devel" },
	[LSK_LIBRARY_IPT] = { "ipt", "libipt", "libipt-dev", "libipt-devel" },
	[LSK_LIBRARY_ZYDIS] = { "zydis", "Zydis 4", "libzydis-dev", "zydis-devel" },
};

bool lsk_library_is_present(enum lsk_library library)
{
	return !strstr(LSK_WITHOUT, libraries[library].word);
}

int lsk_library_require(enum lsk_library library, const char *what)
{
	if (lsk_library_is_present(library))
		return 0;
	return lsk_fail(
		LSK_ERR_UNSUPPORTED,
		"%s needs %s, which this lowskid was built without; install it (%s, %s, or from source) and build lowskid again",
		what, libraries[library].name, libraries[library].deb, libraries[library].rpm);
}
