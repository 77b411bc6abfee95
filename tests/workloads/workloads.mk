# SPDX-License-Identifier: GPL-2.0
# Builds the programs that tests profile.

.PHONY: workloads
workloads:
