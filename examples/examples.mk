# SPDX-License-Identifier: GPL-2.0
# make examples      the order-book pipeline, as build/examples/orderbook

.PHONY: examples

all examples: $(BUILD)/examples/orderbook

$(BUILD)/examples/orderbook: examples/orderbook.c examples/plant.c examples/plant.h \
		uapi/lowskid/stamp.h
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE -Iuapi $(CPPFLAGS) $(LSK_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^)
