// SPDX-License-Identifier: GPL-2.0
#include "capture/module/load.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/files/file.h"
#include "base/memory.h"

#define MODULE_NAME	  "lowskid"
#define MODPROBE	  "/sbin/modprobe"
#define DEPENDS_MAX_BYTES (16 << 20)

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

/* Every run without the module asks, so this reads depmod's list and starts no program. */
static char *installed_find(void)
{
	g_autofree char *depends_path = NULL, *depends = NULL;
	struct utsname kernel;
	const char *line;
	size_t size;

	uname(&kernel);
	depends_path = lsk_format("/lib/modules/%s/modules.dep", kernel.release);
	depends = lsk_file_read(depends_path, DEPENDS_MAX_BYTES, &size);
	line = depends ? strstr(depends, "/" MODULE_NAME ".ko") : NULL;
	if (!line)
		return NULL;
	while (line > depends && line[-1] != '\n')
		line--;
	return lsk_format("/lib/modules/%s/%.*s", kernel.release, (int)strcspn(line, ":"), line);
}

char *lsk_module_find(void)
{
	return built_find() ?: installed_find();
}

static const char *failure_explain(int error)
{
	switch (error) {
	case EPERM:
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

static int load_fail(const char *path, const char *reason)
{
	return lsk_fail(LSK_ERR_SYSTEM, "cannot load %s: %s", path, reason);
}

static int built_load(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	int error;

	if (fd < 0)
		return load_fail(path, strerror(errno));
	error = syscall(SYS_finit_module, fd, "", 0) ? errno : 0;
	close(fd);
	return error && error != EEXIST ? load_fail(path, failure_explain(error)) : 0;
}

/* modprobe decompresses the file, and keeps to what the administrator wrote in modprobe.d. */
static int installed_load(const char *path)
{
	static const int explained[] = { EPERM, EKEYREJECTED, ENOKEY, ENOEXEC, EINVAL };
	char *command[] = { MODPROBE, "--use-blacklist", MODULE_NAME, NULL };
	char *environment[] = { "PATH=/usr/sbin:/usr/bin:/sbin:/bin", NULL };
	g_autoptr(GError) error = NULL;
	g_autofree char *complaint = NULL;

	if (!g_spawn_sync(NULL, command, environment, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL,
			  &complaint, NULL, &error))
		return load_fail(path, error->message);
	if (lsk_module_is_loaded())
		return 0;
	for (size_t i = 0; i < LSK_ARRAY_SIZE(explained); i++) {
		if (strstr(complaint, strerror(explained[i])))
			return load_fail(path, failure_explain(explained[i]));
	}
	return load_fail(path, *g_strstrip(complaint) ?
				       complaint :
				       "modprobe's configuration forbids it; see /etc/modprobe.d");
}

int lsk_module_load(void)
{
	g_autofree char *built = NULL, *installed = NULL;
	struct utsname kernel;

	if (lsk_module_is_loaded())
		return 0;
	if (errno == ENOMEM)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot tell whether the module is loaded: %m");
	built = built_find();
	installed = built ? NULL : installed_find();
	if (!built && !installed) {
		uname(&kernel);
		return lsk_fail(LSK_ERR_UNSUPPORTED,
				"the module is not built for kernel %s; run 'sudo make install'",
				kernel.release);
	}
	if (geteuid())
		return load_fail(built ?: installed, "that needs root; use sudo");
	return built ? built_load(built) : installed_load(installed);
}
