// SPDX-License-Identifier: GPL-2.0
#include "capture/stacks/guard.h"

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>

#define PAGE_BYTES 4096

static __thread bool is_guarded;

static void fault_take(int number, siginfo_t *info, void *context)
{
	char *page = (char *)info->si_addr - (uintptr_t)info->si_addr % PAGE_BYTES;

	(void)context;
	if (is_guarded && info->si_code == BUS_ADRERR &&
	    mmap(page, PAGE_BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
		    page)
		return;
	signal(number, SIG_DFL);
	raise(number);
}

void lsk_mappings_guard(void)
{
	const struct sigaction action = { .sa_sigaction = fault_take, .sa_flags = SA_SIGINFO };

	is_guarded = true;
	sigaction(SIGBUS, &action, NULL);
}
