# SPDX-License-Identifier: GPL-2.0
# The CPU model files go into the program as one text. The folder is a prerequisite too, so that
# removing a file is noticed.

MODEL_FILES := $(sort $(wildcard user/events/models/*.model))

$(BUILD)/user/events/models.txt: $(MODEL_FILES) user/events/models
	@mkdir -p $(@D)
	@cat $(MODEL_FILES) >$@

$(BUILD)/user/events/model.o: $(BUILD)/user/events/models.txt
$(BUILD)/user/events/model.o: LSK_CPPFLAGS += -DLSK_MODELS_FILE='"$(BUILD)/user/events/models.txt"'
