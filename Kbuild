# SPDX-License-Identifier: GPL-2.0

obj-m := lowskid.o

lowskid-y := $(addprefix kmod/, main.o netlink.o config.o device.o capture.o cpu.o state.o \
	ring.o tasks.o \
	$(addprefix claim/, claim.o placeholder.o perf.o hypervisors.o vm.o crash.o) \
	$(addprefix events/, follow.o kevents.o faults.o tracepoint.o timer.o sample.o \
		snapshot.o) \
	$(addprefix pmu/, nmi.o pmu.o counters.o counts.o overflow.o readings.o hw.o \
		throttle.o) \
	$(addprefix intel/, cpus.o pmu.o counters.o ds.o pebs.o pebs_ds.o pebs_arch.o lbr.o \
		anchor.o pt.o) \
	$(addprefix amd/, cpus.o pmu.o counters.o ibs.o lbr.o))

ccflags-y := -I$(src)/kmod -I$(src)/uapi -I$(obj) -DLSK_VERSION='"$(file <$(src)/VERSION)"'

# Stable kernels take API changes too, so ask the compiler and not the version number.
quiet_cmd_probe = PROBE   $@
      cmd_probe = $(CONFIG_SHELL) $< $(CC) $(NOSTDINC_FLAGS) $(LINUXINCLUDE) \
	$(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS) >$@

$(obj)/kernel-api.h: $(src)/kmod/probe-api.sh
	$(call cmd,probe)

quiet_cmd_parts = GEN     $@
      cmd_parts = $(AWK) -f $(real-prereqs) >$@

$(obj)/intel-parts.h: $(src)/kmod/intel/parts.awk $(sort $(wildcard $(src)/user/pmu/models/*.model))
	$(call cmd,parts)

$(addprefix $(obj)/, $(lowskid-y)): $(obj)/kernel-api.h
$(obj)/kmod/intel/cpus.o: $(obj)/intel-parts.h
clean-files := kernel-api.h intel-parts.h
