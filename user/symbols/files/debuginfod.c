// SPDX-License-Identifier: GPL-2.0
#include "symbols/files/debuginfod.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#include <elfutils/debuginfod.h>

#include "base/files/sudo.h"
#include "base/memory.h"

/* Older headers, such as Ubuntu 22.04's, do not give it. */
#ifndef DEBUGINFOD_SONAME
#define DEBUGINFOD_SONAME "libdebuginfod.so.1"
#endif

static struct {
	bool tried;
	debuginfod_client *client;
	typeof(debuginfod_find_executable) *find_executable;
	typeof(debuginfod_find_debuginfo) *find_debuginfo;
} library;

/* Under sudo, $HOME may be root's, and what we fetch belongs in the user's cache. */
static void cache_choose(void)
{
	g_autofree char *cache = lsk_sudo_user() ? lsk_user_cache_path("debuginfod_client") : NULL;

	if (cache)
		setenv(DEBUGINFOD_CACHE_PATH_ENV_VAR, cache, 0);
}

/* Only on demand: it brings in thirty other libraries, which no run as root should need. */
static void library_load(void)
{
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);
	typeof(debuginfod_begin) *begin;
	void *handle;

	library.tried = true;
	if (!urls || !*urls)
		return;
	handle = dlopen(DEBUGINFOD_SONAME, RTLD_NOW);
	if (!handle) {
		lsk_warn(DEBUGINFOD_URLS_ENV_VAR " is set, but " DEBUGINFOD_SONAME
						 " is not installed");
		return;
	}
	cache_choose();
	begin = dlsym(handle, "debuginfod_begin");
	library.find_executable = dlsym(handle, "debuginfod_find_executable");
	library.find_debuginfo = dlsym(handle, "debuginfod_find_debuginfo");
	if (begin && library.find_executable && library.find_debuginfo)
		library.client = begin();
	if (isatty(STDERR_FILENO))
		lsk_note("asking debuginfod for missing files, as " DEBUGINFOD_URLS_ENV_VAR
			 " says");
}

char *lsk_debuginfod_fetch(const struct lsk_build_id *id, bool debug)
{
	char *path = NULL;
	int fd;

	if (!library.tried)
		library_load();
	if (!library.client || !id->size)
		return NULL;
	lsk_sudo_rights_enter();
	fd = (debug ? library.find_debuginfo : library.find_executable)(library.client, id->bytes,
									(int)id->size, &path);
	lsk_sudo_rights_leave();
	if (fd < 0)
		return NULL;
	close(fd);
	return path;
}
