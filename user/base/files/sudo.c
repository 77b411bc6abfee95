// SPDX-License-Identifier: GPL-2.0
#include "base/files/sudo.h"

#include <errno.h>
#include <grp.h>
#include <pthread.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <glib.h>

#include "base/memory.h"
#include "base/text.h"

static struct lsk_sudo_user caller;
static gid_t *root_groups;
static int nr_root_groups;
static _Thread_local unsigned int rights_depth;

static bool id_read(const char *variable, uint32_t *id)
{
	const char *text = getenv(variable);
	uint64_t number;

	if (!text || !lsk_text_to_u64(text, &number) || number >= UINT32_MAX)
		return false;
	*id = number;
	return true;
}

static void groups_find(struct lsk_sudo_user *user)
{
	int count = 0;

	do {
		user->groups = lsk_resize(user->groups, count + 1, sizeof(*user->groups));
	} while (getgrouplist(user->name, user->gid, user->groups, &count) < 0);
	user->nr_groups = count;
}

static void caller_find(void)
{
	const struct passwd *entry;
	uint32_t uid, gid;

	if (geteuid() || !id_read("SUDO_UID", &uid) || !id_read("SUDO_GID", &gid) || !uid)
		return;
	caller.uid = uid;
	caller.gid = gid;
	entry = getpwuid(uid);
	if (entry) {
		caller.name = lsk_strdup(entry->pw_name);
		caller.home = lsk_strdup(entry->pw_dir);
		caller.shell = lsk_strdup(entry->pw_shell);
		groups_find(&caller);
	} else {
		caller.name = lsk_format("%u", uid);
	}

	nr_root_groups = LSK_MAX(getgroups(0, NULL), 0);
	root_groups = lsk_alloc_array(nr_root_groups + 1, sizeof(*root_groups));
	nr_root_groups = getgroups(nr_root_groups, root_groups);
}

const struct lsk_sudo_user *lsk_sudo_user(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, caller_find);
	return caller.uid ? &caller : NULL;
}

/* libc's setgroups() would change every thread's. */
static void thread_rights_set(uid_t uid, gid_t gid, const gid_t *groups, int nr_groups)
{
	int saved = errno;

	syscall(SYS_setgroups, nr_groups, groups);
	setfsgid(gid);
	setfsuid(uid);
	errno = saved;
}

void lsk_sudo_rights_enter(void)
{
	const struct lsk_sudo_user *user = lsk_sudo_user();

	if (user && !rights_depth++)
		thread_rights_set(user->uid, user->gid, user->groups, user->nr_groups);
}

void lsk_sudo_rights_leave(void)
{
	if (lsk_sudo_user() && !--rights_depth)
		thread_rights_set(geteuid(), getegid(), root_groups, nr_root_groups);
}

int lsk_sudo_become(const struct lsk_sudo_user *user)
{
	if (setgroups(user->nr_groups, user->groups) || setgid(user->gid))
		return -1;
	return setuid(user->uid);
}

char **lsk_sudo_environment(const struct lsk_sudo_user *user)
{
	static const char *const of_sudo[] = { "SUDO_UID",     "SUDO_GID",  "SUDO_USER",
					       "SUDO_COMMAND", "SUDO_HOME", "MAIL" };
	char **environment = g_get_environ();

	for (size_t i = 0; i < LSK_ARRAY_SIZE(of_sudo); i++)
		environment = g_environ_unsetenv(environment, of_sudo[i]);
	environment = g_environ_setenv(environment, "USER", user->name, true);
	environment = g_environ_setenv(environment, "LOGNAME", user->name, true);
	if (!user->home)
		return environment;
	environment = g_environ_setenv(environment, "HOME", user->home, true);
	return g_environ_setenv(environment, "SHELL", user->shell, true);
}

char *lsk_user_cache_path(const char *name)
{
	const struct lsk_sudo_user *user = lsk_sudo_user();
	const char *home = user ? user->home : getenv("HOME");
	const char *cache = getenv("XDG_CACHE_HOME");

	if (cache && *cache == '/')
		return lsk_format("%s/%s", cache, name);
	return home && *home == '/' ? lsk_format("%s/.cache/%s", home, name) : NULL;
}
