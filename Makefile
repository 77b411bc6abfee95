# SPDX-License-Identifier: GPL-2.0
# make               the tool, as build/lowskid
# make kmod          the module, for the running kernel or the one at KDIR
# make demo          profile real programs on this machine, with no module
# make demo-rig      the module and the PMU at work, in an emulated machine
# make test          everything that CI tests; test-host is the part that needs no emulator
# make test-full     the longer runs as well
# make bench         speed, as ratios to the peers
# make lint          the linters; make format reformats the C code
# make deb           the Debian packages, in build/deb
# make install       the tool, the headers and, through DKMS, the module

SHELL := /bin/bash
VERSION := $(file <VERSION)
BUILD ?= build
KDIR ?= /lib/modules/$(shell uname -r)/build

CFLAGS ?= -O2 -g
# Quiet, because the targets that install packages read this file before pkgconf is there.
GLIB_CPPFLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I glib-2.0 2>/dev/null))
# RHEL 9's is the oldest that must do, so GLib warns of anything newer.
GLIB_CPPFLAGS += -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68 \
	-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68
LSK_CPPFLAGS := -D_GNU_SOURCE -DLSK_VERSION='"$(VERSION)"' -iquote user -Iuapi $(GLIB_CPPFLAGS)
LSK_CFLAGS := -std=gnu11 -pthread -Wall -Wextra -Wshadow -Wmissing-prototypes -Wvla
# Only on request, as in CI: another compiler's new warning must not stop a user's build.
LSK_CFLAGS += $(if $(WERROR),-Werror)
LSK_LDLIBS := -Wl,--as-needed -lmnl -lurcu-common -ldw -lelf -liberty -llzma -lzstd -lz -ljansson \
	-lglib-2.0 -lncursesw -ltinfo -lm
COMPILE = $(CC) $(LSK_CPPFLAGS) $(CPPFLAGS) $(LSK_CFLAGS) $(CFLAGS) -MMD -MP

.DEFAULT_GOAL := all
include user/libraries.mk

SOURCES := $(filter-out $(UNUSED_SOURCES),$(sort $(shell find user -name '*.c')))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
MAIN := $(BUILD)/user/cli/main.o
LIBRARY := $(BUILD)/liblowskid.a

.PHONY: all kmod demo demo-rig test test-full bench lint format tidy-flags clean
.DELETE_ON_ERROR:

all: $(BUILD)/lowskid

$(BUILD)/lowskid: $(MAIN) $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(LSK_LDLIBS)

$(LIBRARY): $(filter-out $(MAIN),$(OBJECTS))
	@rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/user/%.o: user/%.c VERSION
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

kmod:
	+@scripts/build-module "$(KDIR)" $(BUILD)/kmod $(KMODFLAGS)

# Each of these first installs the packages that it lacks, so the build comes in a second make.
SUBMAKE = $(MAKE) --no-print-directory -s $(if $(findstring -j,$(MAKEFLAGS)),,-j$(shell nproc))

demo:
	@scripts/need build sqlite3
	+@$(SUBMAKE) all
	@scripts/demo

demo-rig:
	@scripts/need build rig sqlite3
	+@$(SUBMAKE) all
	@scripts/demo-rig

test:
	@scripts/need build rig test
	+@$(SUBMAKE) test-programs
	@BOOK_RUNS=4 tests/run unit cli {rig,core}-6.1

test-full:
	@scripts/need build rig test fuzz $(basename $(notdir $(wildcard scripts/packages/full-*)))
	+@$(SUBMAKE) test-programs fuzzers
	@tests/run --resume unit cli full fuzz {rig,guest,perf}-{6.1,6.12} guest-{6.12-rt,newest,debug} \
		long-6.12 wear-debug {model,cpu}-{skx,spr,adl,rpl,gnr,lnl,ptl,future,kvm,zen3,zen4,zen5,zen6} \
		cpu-{lnl,ptl,future,kvm,zen5}-perf
	+@$(SUBMAKE) test-sanitized
	+@TIDY_NODES=225000 $(SUBMAKE) lint

bench:
	@scripts/need build rig test fuzz full-stacks
	+@$(SUBMAKE) test-programs
	@status=0; for bench in tests/bench/*.sh; do $$bench || status=1; done; \
	for cpu in lnl ptl; do RIG_CPU=$$cpu RIG_KERNEL=newest tests/bench/samples.sh || status=1; done; \
	exit $$status

lint:
	@scripts/need build rig test lint
	@scripts/lint

format:
	find kmod uapi user tests examples -name '*.[ch]' -exec clang-format -i {} +

tidy-flags:
	@echo $(LSK_CPPFLAGS) -DLSK_WITHOUT='""' -DLSK_SYSCALLS_FILE='"/dev/null"' -iquote tests -std=gnu11 $(RIG_MODEL_CFLAGS)

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d)
-include $(wildcard user/*/*.mk tests/*.mk tests/*/*.mk scripts/*.mk examples/*.mk)
