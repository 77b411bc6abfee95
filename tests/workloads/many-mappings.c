// SPDX-License-Identifier: GPL-2.0
/* Maps the code of its own file many times over, and runs each copy for a moment. */
#include <err.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "workload.h"

#define PAGE 4096

/* It has a page to itself. */
__asm__(".text\n.balign 4096\n.type spin, @function\nspin:\n"
	"1: dec %rdi\njnz 1b\nret\n.size spin, . - spin\n.balign 4096");
extern const char spin[], __executable_start[];

int main(int argc, char **argv)
{
	uint64_t count = lsk_amount_get(argc, argv, "MAPPINGS");
	int fd = open("/proc/self/exe", O_RDONLY);

	while (count--) {
		void *copy = mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd,
				  (uintptr_t)spin - (uintptr_t)__executable_start);

		if (copy == MAP_FAILED)
			err(1, "cannot map the code");
		((void (*)(uint64_t))copy)(100000);
	}
	return 0;
}
