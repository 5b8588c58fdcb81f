EXTRA_DIST += tests/planted

# Words in PLANTED choose among the bugs, as in: make planted PLANTED=root
.PHONY: planted
planted:
	DGCX_TOOLCHAINS=$${DGCX_TOOLCHAINS:-'$(abs_builddir)/toolchains'} MAKEFLAGS= \
	  python3 -B $(srcdir)/tests/planted/run.py planted $(PLANTED)
