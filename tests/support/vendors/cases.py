# SPDX-License-Identifier: GPL-2.0
"""One process takes all of a test's cases, since starting Python costs more than one of them."""

import sys


def cases_compare(differences_find):
    """A case is a line of standard input, with tabs between its words. Gives the exit status."""
    cases = [line.split("\t") for line in sys.stdin.read().splitlines()]
    differences = [f"{case[0]}: {found}" for case in cases for found in differences_find(*case)]
    print(*differences, sep="\n")
    return bool(differences or not cases)
