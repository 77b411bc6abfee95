/* SPDX-License-Identifier: GPL-2.0 */
/* A DIE's children and attributes. One that a DIE lacks is taken from its origin or declaration. */
#ifndef LSK_SYMBOLS_ELF_DIE_H
#define LSK_SYMBOLS_ELF_DIE_H

#include <dwarf.h>
#include <stdbool.h>

#include <elfutils/libdw.h>

/* Declares @child, a pointer that holds for one pass. */
#define lsk_die_for_each_child(child, parent)                                                \
	for (Dwarf_Die child##_, *child = dwarf_child(parent, &child##_) ? NULL : &child##_; \
	     child; child = dwarf_siblingof(child, child) ? NULL : child)

/* NULL if it has none. */
static inline const char *lsk_die_text(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* 0 if it has none. */
static inline Dwarf_Word lsk_die_number(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) ? 0 : number;
}

/* Moves @die to the one that the attribute refers to, if it has it. */
static inline bool lsk_die_follow(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), die);
}

/* To its type, through typedefs and qualifiers. */
static inline bool lsk_die_follow_type(Dwarf_Die *die)
{
	return lsk_die_follow(die, DW_AT_type) && !dwarf_peel_type(die, die);
}

#endif
