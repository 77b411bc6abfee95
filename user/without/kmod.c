// SPDX-License-Identifier: GPL-2.0
/* Without libkmod, the module is used only once the user has loaded it. */
#include <unistd.h>

#include "base/error.h"
#include "base/libraries.h"
#include "capture/module/load.h"

bool lsk_module_is_loaded(void)
{
	return !access("/sys/module/lowskid/initstate", F_OK);
}

int lsk_module_load(void)
{
	if (lsk_module_is_loaded())
		return 0;
	return lsk_library_require(
		LSK_LIBRARY_KMOD,
		"the module is not loaded, so run 'sudo modprobe lowskid'. Finding and loading it for you");
}

char *lsk_module_find(void)
{
	return NULL;
}
