#include "cli/symbols/names.h"

#include <gtest/gtest.h>

#include "cli/show/figures.h"
#include "cli/show/printable.h"

namespace dgcx::cli {
namespace {

TEST(Names, SymbolsLoseTheirParameters) {
  EXPECT_EQ(demangle_symbol("_D4leak5logInFlZv"), "leak.logIn");
  EXPECT_EQ(demangle_symbol("_D4leak5logInFlZv.constprop.0"), "leak.logIn");
  EXPECT_EQ(demangle_symbol("_D3app__T3BoxTiZQh3getMxFZi"), "app.Box!(int).Box.get");
  EXPECT_EQ(demangle_symbol("_D4leak12openSessionsHlCQw7Session"), "leak.openSessions");
  EXPECT_EQ(demangle_symbol("_D3app4keepFNkMPiZQd"), "app.keep");
  EXPECT_EQ(demangle_symbol("_Dmain"), "D main");
  EXPECT_EQ(demangle_symbol("_ZN3app4makeEi"), "app::make");
  EXPECT_EQ(demangle_symbol("main"), "main");
}

TEST(Names, TypesAreSpelledAsInD) {
  EXPECT_EQ(demangle_type("AC12leak.Session"), "leak.Session[]");
  EXPECT_EQ(demangle_type("@HlS3app4Item"), "entry of app.Item[long]");
  EXPECT_EQ(demangle_type("A"), "(untyped array)");
  EXPECT_EQ(demangle_type("S99cut"), "S99cut");
}

TEST(Text, FiguresHaveThreeDigits) {
  EXPECT_EQ(show_bytes(1023), "1023 B");
  EXPECT_EQ(show_bytes(1536), "1.50 KiB");
  EXPECT_EQ(show_time(9999), "10.0 ms");
  EXPECT_EQ(show_count(1'002'003, "block"), "1,002,003 blocks");
}

TEST(Text, ControlCharactersAreSpelledOut) {
  EXPECT_EQ(printable("a\033[m\n\xc2\x9b\xc2\xa9"), "a\\x1b[m\\x0a\\x9b\xc2\xa9");
}

}  // namespace
}  // namespace dgcx::cli
