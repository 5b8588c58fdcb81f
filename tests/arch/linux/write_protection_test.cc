#include "arch/linux/write_protection.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <thread>
#include <vector>

#include "base/mapping.h"
#include "base/math.h"
#include "tests/integration/probe/probe.h"

namespace dgcx::arch {
namespace {

TEST(WriteProtection, NeedsAKernelThatKeepsDirtyBits) {
  for (const char* release : {"6.8.10", "6.9", "6.10.0-rc1", "7.0.1-generic"})
    EXPECT_TRUE(kernel_keeps_dirty_bits(release)) << release;
  for (const char* release : {"6.8.9", "6.8.0-45-generic", "5.19.17", "2.6.73", ""})
    EXPECT_FALSE(kernel_keeps_dirty_bits(release)) << release;
}

TEST(WriteProtection, ReadsUbuntusLevelFromItsSignature) {
  EXPECT_TRUE(signature_keeps_dirty_bits("Ubuntu 6.8.0-45.45-generic 6.8.12"));
  for (const char* signature : {"Ubuntu 6.8.0-31.31-generic 6.8.1", "Ubuntu 6.8.0-45.45", ""})
    EXPECT_FALSE(signature_keeps_dirty_bits(signature)) << signature;
}

TEST(WriteProtection, ReportsEachWrittenPageOnce) {
  if (const char* reason = probe::why_no_tracking()) GTEST_SKIP() << reason;
  constexpr size_t kPages = 3000;  // Every other one makes more ranges than one scan returns.
  const size_t page = os_page_size();
  auto* memory = static_cast<char*>(map_memory(kPages * page));
  const uintptr_t begin = address_of(memory);
  const uintptr_t end = begin + kPages * page;
  const char* refusal = nullptr;
  std::vector<std::vector<size_t>> scans;
  bool scans_uncovered = true;
  bool sees_programs_descriptors = true;
  std::thread([&] {
    OwnMemory own;
    WriteProtection protection(own);
    if ((refusal = protection.open()) != nullptr) return;
    sees_programs_descriptors = fcntl(STDERR_FILENO, F_GETFD) != -1;
    const auto scan = [&] {
      scans.emplace_back();
      return protection.take_written(begin, end, [&](uintptr_t from, uintptr_t to) {
        for (; from < to; from += page) scans.back().push_back((from - begin) / page);
      });
    };
    scans_uncovered = scan();
    protection.cover(begin, end);
    for (size_t i = 0; i < kPages; ++i) memory[i * page] = 1;
    scan();
    for (size_t i = 1; i < kPages; i += 2) memory[i * page] = 2;
    scan();
    scan();
    protection.disarm(begin, begin + page);
    scan();
    protection.uncover_all();
    own.close();
  }).join();
  unmap_memory(memory, kPages * page);
  ASSERT_STREQ(refusal, nullptr);

  EXPECT_FALSE(sees_programs_descriptors || scans_uncovered);
  std::vector<size_t> odd;
  for (size_t i = 1; i < kPages; i += 2) odd.push_back(i);
  EXPECT_EQ(scans[1].size(), kPages);
  EXPECT_EQ(scans[2], odd);
  EXPECT_TRUE(scans[3].empty());
  EXPECT_EQ(scans[4], std::vector<size_t>{0});
}

}  // namespace
}  // namespace dgcx::arch
