# SPDX-License-Identifier: GPL-2.0
# The workloads that test symbols and stacks by the way that they are built.

SYMBOL_WORKLOADS := $(addprefix build/workloads/,names servers pipeline unstamped bottlenecks inlined inlined-split first.so second.so \
	namesakes namesakes-alone stacks-static stacks-lazy stacks-fp)

workloads: $(SYMBOL_WORKLOADS)
test-programs: workloads

$(SYMBOL_WORKLOADS): tests/workloads/workload.h

build/workloads/inlined build/workloads/inlined-split: tests/workloads/symbols/inlined.cc
	@mkdir -p $(@D)
	$(CXX) $(filter-out -std=%,$(WORKLOAD_CFLAGS)) $(if $(findstring split,$@),-gsplit-dwarf) \
		-static -o $@ $<

build/workloads/names: tests/workloads/symbols/names.cc
	@mkdir -p $(@D)
	$(CXX) $(filter-out -std=%,$(WORKLOAD_CFLAGS)) -static-libstdc++ -o $@ $<

$(addprefix build/workloads/,servers pipeline unstamped bottlenecks): build/workloads/%: tests/workloads/symbols/%.cc
	@mkdir -p $(@D)
	$(CXX) $(filter-out -std=%,$(WORKLOAD_CFLAGS)) -pthread -o $@ $<

NAMESAKES_CXX = $(CXX) $(filter-out -std=%,$(WORKLOAD_CFLAGS))

# The symbol table names the file that the compiler was given, so the second source needs its own.
build/workloads/namesakes-right.o: tests/workloads/symbols/namesakes.cc tests/workloads/workload.h
	@mkdir -p $(@D)
	printf '#define RIGHT\n#include "%s"\n' $(abspath $<) >$(@D)/right.cc
	$(NAMESAKES_CXX) -c -o $@ $(@D)/right.cc

build/workloads/namesakes build/workloads/namesakes-alone: tests/workloads/symbols/namesakes.cc \
		build/workloads/namesakes-right.o
	$(NAMESAKES_CXX) $(if $(findstring alone,$@),-DALONE) -static -o $@ $(filter-out %.h,$^)

build/workloads/%.so: tests/workloads/symbols/plugin.c
	@mkdir -p $(@D)
	$(CC) $(WORKLOAD_CFLAGS) -DPLUGIN_SPIN=$*_spin -shared -fPIC -o $@ $<

STACKS_FLAGS_static := -static
STACKS_FLAGS_lazy := -no-pie -fcf-protection -Wl,-z,lazy,-z,ibtplt
STACKS_FLAGS_fp := -fno-omit-frame-pointer

build/workloads/stacks-%: tests/workloads/stacks.c
	@mkdir -p $(@D)
	$(CC) $(WORKLOAD_CFLAGS) $(STACKS_FLAGS_$*) -pthread -o $@ $<
