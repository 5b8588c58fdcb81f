EXTRA_DIST += tests/conformance

# CONFORMANCE chooses among the modules as pytest's -k does, as in:
#   make conformance CONFORMANCE='gdc and std.array'
# The largest modules take minutes to compile.
.PHONY: conformance
conformance: all
	export DGCX_TEST_TIMEOUT=$${DGCX_TEST_TIMEOUT:-900}; $(run_pytest) -sv --timeout=0 \
	  '$(abs_srcdir)/tests/conformance/every_module.py' -k '$(CONFORMANCE)'
