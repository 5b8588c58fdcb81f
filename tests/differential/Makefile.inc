EXTRA_DIST += tests/differential

# Arguments go in DIFFERENTIAL, and settings in DGCX_OPTS, as in:
#   make differential DIFFERENTIAL='--operations 5000000 --dc gdc' DGCX_OPTS=verify=1,poison=1
.PHONY: differential
differential: all
	$(AM_TESTS_ENVIRONMENT) python3 -B $(srcdir)/tests/differential/run.py $(DIFFERENTIAL)
