# SPDX-License-Identifier: GPL-2.0
# Builds the PMU model and the rig's tools.

RIG_CFLAGS := -std=gnu11 -O2 -g -Wall -Wextra -Werror -D_GNU_SOURCE

.PHONY: rig
rig: build/rig/tsc-khz

build/rig/tsc-khz: tests/rig/host/tsc-khz.c
	@mkdir -p $(@D)
	$(CC) $(RIG_CFLAGS) -o $@ $<
