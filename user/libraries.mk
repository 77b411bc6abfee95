# SPDX-License-Identifier: GPL-2.0
# The libraries that some distribution lacks. For each that is not found, or that WITHOUT names,
# without/NAME.c takes the place of the sources that use it.

OPTIONAL := csv ipt zydis

csv_LIBRARY := csv
csv_HEADER := csv.h
csv_FUNCTION := csv_parse
csv_SOURCES := user/commands/tail/csv/file.c
csv_LOSS := libcsv, so tail reads no CSV

ipt_LIBRARY := ipt
ipt_HEADER := intel-pt.h
ipt_FUNCTION := pt_blk_event
ipt_SOURCES := user/format/hardware/pt_packets.c user/pt/memory.c user/pt/walker.c
ipt_LOSS := libipt, so there is no Intel PT

# Zydis 3 has the header, but not this function.
zydis_LIBRARY := Zydis
zydis_HEADER := Zydis/Zydis.h
zydis_FUNCTION := ZydisDecoderDecodeFull
zydis_SOURCES := $(addprefix user/symbols/code/,code.c dataflow.c epilogue.c flow.c loop_traits.c \
	operands.c syntax.c) user/symbols/data/transfer.c
zydis_LOSS := Zydis 4, so there is no annotate, edges or path, and stacks are less complete

ifneq ($(filter-out $(OPTIONAL),$(WITHOUT)),)
$(error WITHOUT takes only these: $(OPTIONAL))
endif

# Gives the name if a program that uses the library can be linked.
probe = $(shell out=$$(mktemp); \
	echo 'int main(void) { void *volatile used = $($1_FUNCTION); return !used; }' | \
	$(CC) $(CPPFLAGS) $(LDFLAGS) -include $($1_HEADER) -x c - -l$($1_LIBRARY) -o $$out \
	&>/dev/null && echo $1; rm -f $$out)

PRESENT := $(foreach name,$(filter-out $(WITHOUT),$(OPTIONAL)),$(call probe,$(name)))
ABSENT := $(filter-out $(PRESENT),$(OPTIONAL))
UNUSED_SOURCES := $(PRESENT:%=user/without/%.c) $(foreach name,$(ABSENT),$($(name)_SOURCES))
LSK_LDLIBS += $(foreach name,$(PRESENT),-l$($(name)_LIBRARY))

# The file's name holds the choice, so a new choice is told once, and the tool is linked again.
CHOICE := $(BUILD)/libraries/without$(subst $() ,,$(ABSENT:%=-%))

$(CHOICE):
	@rm -rf $(@D) && mkdir -p $(@D) && touch $@
	@$(foreach name,$(ABSENT),echo 'Building without $($(name)_LOSS); see docs/install.md.';)

$(BUILD)/user/base/libraries.o: $(CHOICE)
$(BUILD)/user/base/libraries.o: LSK_CPPFLAGS += -DLSK_WITHOUT='"$(ABSENT)"'
