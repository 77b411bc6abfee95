# SPDX-License-Identifier: GPL-2.0
# jq's own all() is true of no items, so it passes when a command has found nothing.
def all(items; condition): [items | condition] | length > 0 and (map(select(not)) == []);
def all(condition): all(.[]; condition);
def all: all(.);

# To jq a missing field is null, and null is less than any number.
def number: if type == "number" then . else error("\(.) is not a number") end;
