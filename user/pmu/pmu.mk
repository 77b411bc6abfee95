# SPDX-License-Identifier: GPL-2.0
# The CPU model files go into the program as one text. The folder is a prerequisite too, so that
# removing a file is noticed.

MODEL_FILES := $(sort $(wildcard user/pmu/models/*.model))

$(BUILD)/user/pmu/models.txt: $(MODEL_FILES) user/pmu/models
	@mkdir -p $(@D)
	@cat $(MODEL_FILES) >$@

$(BUILD)/user/pmu/model.o: $(BUILD)/user/pmu/models.txt
$(BUILD)/user/pmu/model.o: LSK_CPPFLAGS += -DLSK_MODELS_FILE='"$(BUILD)/user/pmu/models.txt"'
