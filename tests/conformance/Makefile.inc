EXTRA_DIST += tests/conformance

# Words in CONFORMANCE choose among the modules, as in: make conformance CONFORMANCE='gdc std.array'
# The largest modules take minutes to compile.
.PHONY: conformance
conformance: all
	$(AM_TESTS_ENVIRONMENT) DGCX_TEST_TIMEOUT=$${DGCX_TEST_TIMEOUT:-900} \
	  python3 -B $(srcdir)/tests/conformance/run.py $(CONFORMANCE)
