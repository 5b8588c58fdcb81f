EXTRA_DIST += tests/fuzz

# FUZZ_SECONDS is the time for each target. FUZZ chooses among them, as in: make fuzz FUZZ=elf
.PHONY: fuzz
fuzz:
	DGCX_BUILD='$(abs_builddir)' FUZZ_SECONDS='$(FUZZ_SECONDS)' $(srcdir)/scripts/fuzz $(FUZZ)
