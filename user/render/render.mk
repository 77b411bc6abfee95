# SPDX-License-Identifier: GPL-2.0
# The compiler does not list what the assembler includes.

$(BUILD)/user/render/assets/assets.o: $(wildcard user/render/assets/*)
