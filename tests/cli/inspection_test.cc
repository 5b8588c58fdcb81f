#include "cli/inspection.h"

#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "tests/support/seed.h"

namespace dgcx::cli {
namespace {

using Verdict = Inspection::Verdict;
constexpr uint16_t kMachine = 7;

std::string own_image() {
  std::ostringstream bytes;
  bytes << std::ifstream("/proc/self/exe", std::ios::binary).rdbuf();
  return bytes.str();
}

ElfFile d_program() { return {kMachine, true, true, {"__minfo"}, {}, {"_d_dso_registry"}}; }

std::string obstacle(const ElfFile& program, bool privileged = false) {
  const Inspection inspection = inspect(program, kMachine, privileged);
  EXPECT_EQ(inspection.verdict, Verdict::kUnreachable);
  return inspection.obstacle;
}

TEST(ElfFile, ReadsSectionsAndSymbols) {
  const ElfFile file = parse_elf(own_image()).value();
  EXPECT_TRUE(file.is_64_bit && file.has_interpreter);
  EXPECT_TRUE(file.sections.contains(".text"));
  EXPECT_TRUE(file.imports.contains("__libc_start_main"));
  EXPECT_EQ(parse_elf("#!/bin/sh\n").has_value(), false);
}

TEST(ElfFile, ADamagedFileIsStillNotD) {
  auto random = seeded_random();
  std::string bytes = own_image();
  for (int round = 0; round < 300; ++round) {
    const size_t at = round % 2 == 0 ? 16 + random() % 48 : bytes.size() - 1 - random() % 2500;
    const char original = std::exchange(bytes[at], static_cast<char>(random()));
    const size_t length = round % 3 == 0 ? 64 + random() % bytes.size() : bytes.size();
    EXPECT_EQ(inspect(parse_elf(std::string_view(bytes).substr(0, length)).value(), kMachine, false)
                  .verdict,
              Verdict::kNotD);
    bytes[at] = original;
  }
}

TEST(Inspection, AcceptsASharedRuntimeAndALinkedProgram) {
  ElfFile program = d_program();
  EXPECT_EQ(inspect(program, kMachine, false).verdict, Verdict::kReachable);
  program.sections.insert(".dgcx_anchor");
  EXPECT_EQ(inspect(program, kMachine, true).verdict, Verdict::kLinkedIn);
}

TEST(Inspection, NamesEachObstacle) {
  ElfFile program = d_program();
  EXPECT_NE(obstacle(program, true).find("setuid"), std::string::npos);
  program.imports.clear();
  EXPECT_NE(obstacle(program).find("not exported"), std::string::npos);
  program.exports = {"rt_init", "rt_finalizeFromGC"};
  EXPECT_NE(obstacle(program).find("not one that dgcx knows"), std::string::npos);
  program.has_interpreter = false;
  EXPECT_NE(obstacle(program).find("fully static"), std::string::npos);
  program.machine = kMachine + 1;
  EXPECT_NE(obstacle(program).find("another CPU"), std::string::npos);
}

}  // namespace
}  // namespace dgcx::cli
