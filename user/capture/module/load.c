// SPDX-License-Identifier: GPL-2.0
#include "capture/module/load.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <libkmod.h>

#include "base/memory.h"

#define MODULE_NAME "lowskid"

bool lsk_module_is_loaded(void)
{
	return !access("/sys/module/" MODULE_NAME "/initstate", F_OK);
}

static char *built_find(void)
{
	g_autofree char *program = realpath("/proc/self/exe", NULL);
	struct utsname kernel;
	char *path;

	if (!program)
		return NULL;
	uname(&kernel);
	path = lsk_format("%s/kmod/%s/" MODULE_NAME ".ko", dirname(program), kernel.release);
	if (!access(path, F_OK))
		return path;
	free(path);
	return NULL;
}

static char *installed_find(void)
{
	struct kmod_ctx *context = kmod_new(NULL, NULL);
	struct kmod_module *module;
	char *path = NULL;

	if (context && !kmod_module_new_from_name(context, MODULE_NAME, &module)) {
		if (kmod_module_get_path(module))
			path = lsk_strdup(kmod_module_get_path(module));
		kmod_module_unref(module);
	}
	kmod_unref(context);
	return path;
}

char *lsk_module_find(void)
{
	return built_find() ?: installed_find();
}

/* Returns an errno. */
static int file_insert(const char *path)
{
	struct kmod_ctx *context = kmod_new(NULL, NULL);
	struct kmod_module *module;
	int err;

	if (!context)
		return ENOMEM;
	kmod_set_log_priority(context, 0);
	err = kmod_module_new_from_path(context, path, &module);
	if (!err) {
		err = kmod_module_insert_module(module, 0, NULL);
		kmod_module_unref(module);
	}
	kmod_unref(context);
	return -err;
}

static const char *failure_explain(int error)
{
	switch (error) {
	case EPERM:
		if (geteuid())
			return "that needs root; use sudo";
		return "the kernel is locked down or forbids modules; sign the module with an enrolled key, or turn Secure Boot off";
	case EKEYREJECTED:
	case ENOKEY:
		return "the kernel takes only signed modules; sign it with an enrolled key, or turn Secure Boot off";
	case ENOEXEC:
	case EINVAL:
	case ENOENT:
		return "it was built for another kernel; build it again with 'sudo make install'";
	default:
		return strerror(error);
	}
}

int lsk_module_load(void)
{
	struct utsname kernel;
	g_autofree char *path = NULL;
	int error;

	if (lsk_module_is_loaded())
		return 0;
	if (errno == ENOMEM)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot tell whether the module is loaded: %m");
	path = lsk_module_find();
	if (!path) {
		uname(&kernel);
		return lsk_fail(LSK_ERR_UNSUPPORTED,
				"the module is not built for kernel %s; run 'sudo make install'",
				kernel.release);
	}

	error = file_insert(path);
	if (error && error != EEXIST)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot load %s: %s", path, failure_explain(error));
	return 0;
}
