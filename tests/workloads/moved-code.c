// SPDX-License-Identifier: GPL-2.0
/*
 * moved-code fork|reuse|dump|remap TURNS. With fork, a JIT compiles one function, forks, and then
 * each process compiles another at one address; it prints the maps' names. With reuse and dump, it
 * runs one function and then another at its address, and tells of them in a perf map or a jitdump.
 * With remap, a function runs from anonymous memory at its own address, as after a move to huge
 * pages, once it has said so.
 */
#include <err.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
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

static void jit_reuse(uint64_t turns)
{
	unsigned char *code = page_map(NULL, 0);

	code_compile(code, "first");
	code_run(code, turns);
	code_compile(code, "second");
	code_run(code, turns);
}

/* Two lines, and then the code that they are of. */
static void code_dump(int fd, unsigned char *code, const char *name, uint32_t line)
{
	struct record {
		uint32_t id, size;
		uint64_t time;
	};
	struct {
		struct record head;
		uint64_t address, count;
		struct {
			uint64_t address;
			uint32_t line, discriminator;
			char file[8];
		} entries[2];
	} lines = { .address = (uintptr_t)code,
		    .count = 2,
		    .entries = { { (uintptr_t)code, line, 0, "spin.xs" },
				 { (uintptr_t)code + 5, line + 1, 0, "spin.xs" } } };
	struct __attribute__((packed)) {
		struct record head;
		uint32_t pid, tid;
		uint64_t vma, address, size, index;
		char name[8];
		unsigned char code[sizeof(loop)];
	} load = { .pid = getpid(),
		   .tid = getpid(),
		   .vma = (uintptr_t)code,
		   .address = (uintptr_t)code,
		   .size = sizeof(loop),
		   .index = line };
	struct timespec now;
	uint64_t ns;

	clock_gettime(CLOCK_MONOTONIC, &now);
	ns = now.tv_sec * 1000000000ULL + now.tv_nsec;
	lines.head = (struct record){ 2, sizeof(lines), ns };
	load.head = (struct record){ 0, sizeof(load), ns };
	snprintf(load.name, sizeof(load.name), "%s", name);
	memcpy(load.code, memcpy(code, loop, sizeof(loop)), sizeof(loop));
	if (write(fd, &lines, sizeof(lines)) < 0 || write(fd, &load, sizeof(load)) < 0)
		err(1, "cannot write the jitdump");
}

static void jit_dump(uint64_t turns)
{
	const uint32_t header[10] = { 0x4a695444, 1, sizeof(header), 62, 0, getpid() };
	unsigned char *code = page_map(NULL, 0);
	char path[64];
	int fd;

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	fd = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
	if (write(fd, header, sizeof(header)) < 0 ||
	    mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) == MAP_FAILED)
		err(1, "cannot make %s", path);
	code_dump(fd, code, "first", 10);
	code_run(code, turns);
	code_dump(fd, code, "second", 20);
	code_run(code, turns);
}

int main(int argc, char **argv)
{
	uint64_t turns = lsk_amount_parse(argc > 2 ? argv[2] : "", "fork|reuse|dump|remap TURNS");
	unsigned char copy[PAGE];

	if (strcmp(argv[1], "remap") != 0) {
		(*argv[1] == 'f' ? jit_fork : *argv[1] == 'r' ? jit_reuse : jit_dump)(turns);
		return 0;
	}
	memcpy(copy, (void *)moved, PAGE);
	/* The compiler takes code for constant, and would read it only after it is gone. */
	__asm__ volatile("" : : "r"(copy) : "memory");
	memcpy(page_map((void *)moved, MAP_FIXED), copy, PAGE);
	puts("moved");
	fflush(stdout);
	moved(turns);
	return 0;
}
