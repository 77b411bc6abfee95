// SPDX-License-Identifier: GPL-2.0
/*
 * moved-code fork|remap TURNS. With fork, a JIT compiles one function, forks, and then each
 * process compiles another at one address; it prints the maps' names. With remap, a function runs
 * from anonymous memory at its own address, as after a move to huge pages.
 */
#include <err.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

#define PAGE 4096

/* 1: dec %rdi; jnz 1b; ret */
static const unsigned char loop[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };

/* It has a page to itself. */
__asm__(".text\n.balign 4096\n.type moved, @function\nmoved: .cfi_startproc\n"
	"1: dec %rdi\njnz 1b\nret\n.cfi_endproc\n.size moved, . - moved\n.balign 4096");
void moved(uint64_t turns);

static void code_run(unsigned char *code, uint64_t turns)
{
	((void (*)(uint64_t))code)(turns);
}

static void code_compile(unsigned char *code, const char *name)
{
	char path[64];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "a");
	if (!map)
		err(1, "cannot write %s", path);
	memcpy(code, loop, sizeof(loop));
	fprintf(map, "%lx %zx %s\n", (uintptr_t)code, sizeof(loop), name);
	fclose(map);
	puts(path);
	fflush(stdout);
}

static unsigned char *page_map(void *address, int flags)
{
	void *page = mmap(address, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);

	if (page == MAP_FAILED)
		err(1, "cannot map a page");
	return page;
}

static void jit_fork(uint64_t turns)
{
	unsigned char *shared = page_map(NULL, 0), *own = shared + 64;

	code_compile(shared, "before_fork");
	if (!fork()) {
		code_compile(own, "in_child");
		code_run(own, turns);
		code_run(shared, turns);
		_exit(0);
	}
	wait(NULL);
	code_compile(own, "in_parent");
	code_run(own, turns);
}

int main(int argc, char **argv)
{
	uint64_t turns = lsk_amount_parse(argc > 2 ? argv[2] : "", "fork|remap TURNS");
	unsigned char copy[PAGE];

	if (strcmp(argv[1], "fork") == 0) {
		jit_fork(turns);
		return 0;
	}
	memcpy(copy, (void *)moved, PAGE);
	/* The compiler takes code for constant, and would read it only after it is gone. */
	__asm__ volatile("" : : "r"(copy) : "memory");
	memcpy(page_map((void *)moved, MAP_FIXED), copy, PAGE);
	moved(turns);
	return 0;
}
