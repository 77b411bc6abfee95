/* SPDX-License-Identifier: GPL-2.0 */
/* The user who ran sudo. Root is for the module; files and workloads are that user's. */
#ifndef LSK_BASE_FILES_SUDO_H
#define LSK_BASE_FILES_SUDO_H

#include <sys/types.h>

struct lsk_sudo_user {
	uid_t uid;
	gid_t gid;
	gid_t *groups;
	int nr_groups;
	char *name;  /* The number, if the password database has no such user. */
	char *home;  /* NULL then, */
	char *shell; /* and this too. */
};

/* NULL unless this process is root because another user ran sudo. */
const struct lsk_sudo_user *lsk_sudo_user(void);

/*
 * Between these, the calling thread opens and creates files with that user's rights, so that a
 * name or a link which the user controls reaches nothing that only root may write. They nest, and
 * keep errno.
 */
void lsk_sudo_rights_enter(void);
void lsk_sudo_rights_leave(void);

/* For a child before its exec: takes on that user's ids for good. -1 with errno if it fails. */
int lsk_sudo_become(const struct lsk_sudo_user *user);
/* This process's environment as that user's. Free it with g_strfreev(). */
char **lsk_sudo_environment(const struct lsk_sudo_user *user);

/* "~/.cache/NAME" of the user, or under $XDG_CACHE_HOME. Newly allocated; NULL without a home. */
char *lsk_user_cache_path(const char *name);

#endif
