if HAVE_GTEST
check_PROGRAMS += tests/properties_test
tests_properties_test_LDADD = libtest_support.la $(collector_layers)
if HAVE_RAPIDCHECK
tests_properties_test_LDADD += -lrapidcheck
tests_properties_test_SOURCES = \
  tests/properties/bitmap_test.cc tests/properties/page_allocator_test.cc \
  tests/properties/page_model.h tests/properties/property.h tests/properties/size_class_test.cc
else
tests_properties_test_SOURCES = tests/properties/skipped_test.cc
endif
endif
