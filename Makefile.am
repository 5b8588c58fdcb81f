ACLOCAL_AMFLAGS = -I m4
ARFLAGS = cr

AM_CPPFLAGS = -I$(srcdir)
AM_CXXFLAGS = -std=c++20 $(WARNING_FLAGS)

# The library lives in other people's processes. It needs no libstdc++, lets D exceptions unwind
# through it, and binds its calls at load time, because lazy binding takes kilobytes of stack.
# Tango's exceptions need the frame pointers.
guest_flags = -fvisibility=hidden -fno-plt -fasynchronous-unwind-tables -fno-omit-frame-pointer
guest_cxxflags = $(AM_CXXFLAGS) $(guest_flags) $(LEAF_FLAGS) $(UNLOADABLE_FLAGS) \
  -fno-exceptions -fno-rtti -fno-threadsafe-statics

noinst_LTLIBRARIES =
EXTRA_DIST = .clang-format .clang-tidy .gitignore CHANGELOG.md LICENSE README.md docs examples \
  ruff.toml scripts tests/.clang-tidy

# What `dgcx flags` names besides the archives.
link_parts =
partsdir = $(pkglibdir)
parts_DATA = $(link_parts)
CLEANFILES = $(link_parts)

# A release build compiles the collector as one unit, so that calls between its files can be inlined,
# and the tools as another, since that is mostly parsing the standard headers. Private names must
# differ within each. This writes a unit from its prerequisites.
write_unit = $(AM_V_GEN)$(MKDIR_P) units && printf '\043include "%s"\n' $(filter %.cc,$^) >$@
CLEANFILES += units/*.cc

include base/Makefile.inc
include arch/Makefile.inc
include thread/Makefile.inc
include gcx/Makefile.inc
include record/Makefile.inc
include druntime/Makefile.inc
include cli/Makefile.inc
include tests/Makefile.inc
include tests/properties/Makefile.inc
include tests/fuzz/Makefile.inc
include tests/differential/Makefile.inc
include tests/conformance/Makefile.inc
include tests/planted/Makefile.inc
include packaging/Makefile.inc

pkgconfig_DATA = dgcx.pc
