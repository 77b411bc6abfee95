// SPDX-License-Identifier: GPL-2.0
/* Makes a loop at run time, names it in a perf map file, prints that file's name, and runs it. */
#include <err.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "workload.h"

#define ARGUMENTS "TURNS [SECONDS TO STAY]"

/* 1: dec %rdi; jnz 1b; ret */
static const unsigned char loop[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };

int main(int argc, char **argv)
{
	uint64_t turns = lsk_amount_parse(argc > 1 ? argv[1] : "", ARGUMENTS);
	void *code = mmap(NULL, sizeof(loop), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "w");
	if (code == MAP_FAILED || !map)
		err(1, "cannot make the code or %s", path);
	memcpy(code, loop, sizeof(loop));
	fprintf(map, "%lx %zx LazyCompile:*hot app@1.js\n", (uintptr_t)code, sizeof(loop));
	fclose(map);
	puts(path);
	fflush(stdout);
	((void (*)(uint64_t))code)(turns);
	sleep(argc > 2 ? lsk_amount_parse(argv[2], ARGUMENTS) : 0);
	return 0;
}
