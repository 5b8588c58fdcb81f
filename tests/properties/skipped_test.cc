// Stands in for the properties where RapidCheck is absent, so that the results show the gap.

#include <gtest/gtest.h>

TEST(Properties, NeedRapidCheck) {
  GTEST_SKIP() << "Install RapidCheck (Debian: librapidcheck-dev) and configure again.";
}
