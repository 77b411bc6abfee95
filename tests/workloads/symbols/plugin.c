// SPDX-License-Identifier: GPL-2.0
/* A library to load and unload. It is built several times, each with its own PLUGIN_SPIN. */

#include "../workload.h"

#ifndef PLUGIN_SPIN
#define PLUGIN_SPIN plugin_spin
#endif

void plugin_run(uint64_t work);

static LSK_NAMED void PLUGIN_SPIN(uint64_t work)
{
	for (; work; work--)
		asm volatile("nop; nop");
}

void plugin_run(uint64_t work)
{
	PLUGIN_SPIN(work);
	asm volatile("nop");
}
