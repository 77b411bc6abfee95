// SPDX-License-Identifier: GPL-2.0
#include "support/c/machine.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/c/unit.h"

char machine_root[64];
json_t *machine_checks;

int machine_setup(void **state)
{
	strcpy(machine_root, "/tmp/lowskid-machine-XXXXXX");
	return !mkdtemp(machine_root);
}

static int entry_remove(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

int machine_teardown(void **state)
{
	json_decref(machine_checks);
	machine_checks = NULL;
	return nftw(machine_root, entry_remove, 16, FTW_DEPTH | FTW_PHYS);
}

static char *path_make(const char *name)
{
	char *path = lsk_format("%s%s", machine_root, name);

	for (char *slash = path + strlen(machine_root); (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	return path;
}

void file_put(const char *name, const char *line)
{
	char *path = path_make(name);
	FILE *file = fopen(path, "w");

	assert_non_null(file);
	fprintf(file, "%s\n", line);
	fclose(file);
	free(path);
}

void link_put(const char *name, const char *target)
{
	char *path = path_make(name);

	assert_int_equal(symlink(target, path), 0);
	free(path);
}

const char *check_field(const json_t *check, const char *name)
{
	return json_string_value(json_object_get(check, name));
}

void check_expect(const char *name, const char *status, const char *words)
{
	const json_t *check;
	size_t i;

	json_array_foreach(machine_checks, i, check) {
		if (strcmp(check_field(check, "name"), name) != 0)
			continue;
		if (strcmp(check_field(check, "status"), status) != 0 ||
		    !strstr(check_field(check, "detail"), words))
			fail_msg("%s is %s: %s", name, check_field(check, "status"),
				 check_field(check, "detail"));
		return;
	}
	fail_msg("there is no check '%s'", name);
}
