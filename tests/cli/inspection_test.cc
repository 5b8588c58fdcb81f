#include "cli/inspection.h"

#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "druntime/d/runtime_file.h"
#include "tests/support/seed.h"

namespace dgcx::cli {
namespace {

using Verdict = Inspection::Verdict;

std::string own_image() {
  std::ostringstream bytes;
  bytes << std::ifstream("/proc/self/exe", std::ios::binary).rdbuf();
  return bytes.str();
}

ElfImage image_of(std::string_view bytes) { return ElfImage::read(bytes).value(); }

// Gives one of the sections that every program has another name, which is no longer.
void rename_section(std::string& bytes, const char* name, const std::string& new_name) {
  const ElfImage image = image_of(bytes);
  const size_t at = image.section_named(".shstrtab").value().sh_offset +
                    image.section_named(name).value().sh_name;
  bytes.replace(at, new_name.size() + 1, new_name.c_str(), new_name.size() + 1);
}

Inspection inspect_bytes(std::string_view bytes, bool privileged = false, int other_machine = 0) {
  return inspect(image_of(bytes), "/", image_of(bytes).machine() + other_machine, privileged);
}

TEST(ElfImage, ReadsSectionsAndSymbols) {
  const std::string bytes = own_image();
  const ElfImage image = image_of(bytes);
  EXPECT_TRUE(image.is_64_bit() && image.section_named(".text") && !image.section_named(".tex"));
  EXPECT_TRUE(image.imports("__libc_start_main") && !image.imports("__libc_start"));
  EXPECT_FALSE(ElfImage::read("#!/bin/sh\n"));
}

TEST(ElfImage, ADamagedFileGivesNoRuntime) {
  auto random = seeded_random();
  std::string bytes = own_image();
  for (int round = 0; round < 300; ++round) {
    const size_t at = round % 2 == 0 ? 16 + random() % 48 : bytes.size() - 1 - random() % 2500;
    const char original = std::exchange(bytes[at], static_cast<char>(random()));
    const size_t length = round % 3 == 0 ? 64 + random() % bytes.size() : bytes.size();
    const ElfImage image = image_of(std::string_view(bytes).substr(0, length));
    EXPECT_EQ(druntime::identify(druntime::read_symbols(image, "/").symbols).outcome,
              druntime::Identification::Outcome::kNoRuntime);
    bytes[at] = original;
  }
}

TEST(Inspection, AcceptsAProgramWithSymbolsAndALinkedOne) {
  std::string bytes = own_image();
  EXPECT_EQ(inspect_bytes(bytes).verdict, Verdict::kNotD);
  rename_section(bytes, ".rodata", "minfo");
  EXPECT_EQ(inspect_bytes(bytes).verdict, Verdict::kReachable);
  rename_section(bytes, ".eh_frame_hdr", ".dgcx_anchor");
  EXPECT_EQ(inspect_bytes(bytes, true).verdict, Verdict::kLinkedIn);
}

TEST(Inspection, NamesEachObstacle) {
  std::string bytes = own_image();
  rename_section(bytes, ".rodata", "__minfo");
  EXPECT_NE(inspect_bytes(bytes, true).obstacle.find("setuid"), std::string::npos);
  EXPECT_NE(inspect_bytes(bytes, false, 1).obstacle.find("another CPU"), std::string::npos);
  bytes[offsetof(Elf64_Ehdr, e_phnum)] = 0;
  EXPECT_NE(inspect_bytes(bytes).obstacle.find("fully static"), std::string::npos);
}

}  // namespace
}  // namespace dgcx::cli
