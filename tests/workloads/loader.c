// SPDX-License-Identifier: GPL-2.0
/*
 * Code that comes and goes. It reads the clock in the vDSO, runs and unloads each PLUGIN in turn,
 * so that they share an address, and then becomes PROGRAM.
 */

#include <dlfcn.h>
#include <err.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "workload.h"

#define ARGUMENTS "WORK [PLUGIN]... [-- PROGRAM [ARGUMENT]...]"

static LSK_NAMED void clock_read(uint64_t work)
{
	for (; work; work--)
		time(NULL);
}

static LSK_NAMED void plugin_use(const char *path, uint64_t work)
{
	void *plugin = dlopen(path, RTLD_NOW);
	void (*run)(uint64_t) = plugin ? dlsym(plugin, "plugin_run") : NULL;

	if (!run)
		errx(1, "%s", dlerror());
	run(work);
	dlclose(plugin);
}

int main(int argc, char **argv)
{
	uint64_t work;
	int i;

	if (argc < 2)
		lsk_usage_exit(ARGUMENTS);
	work = lsk_amount_parse(argv[1], ARGUMENTS);
	clock_read(work / 4);
	for (i = 2; i < argc && strcmp(argv[i], "--") != 0; i++)
		plugin_use(argv[i], work);
	if (i + 1 >= argc)
		return 0;
	execvp(argv[i + 1], argv + i + 1);
	err(1, "%s", argv[i + 1]);
}
