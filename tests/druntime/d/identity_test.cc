#include <gtest/gtest.h>

#include "druntime/d/block_layout.h"
#include "druntime/d/identify.h"
#include "druntime/d/vtable.h"

namespace dgcx::druntime {
namespace {

using enum Symbol;
using Outcome = Identification::Outcome;

// Has every symbol but the compilers' signs and the oldest runtime's.
class FakeRuntime {
 public:
  FakeRuntime(Symbol compiler, size_t methods, size_t cleanup_offset = kCleanupOffset) {
    for (size_t i = 0; i < contents_.size(); ++i) symbols_.addresses[i] = &contents_[i];
    for (const Symbol absent : {kLdcPersonality, kGdcPersonality, kDmdPersonality, kOldConfig}) {
      if (absent != compiler) drop(absent);
    }
    set(kPlaceholderClass, offsetof(ClassInfo, methods), methods);
    set(kTypeInfoClass, offsetof(ClassInfo, methods), 20);
    set(kConfig, cleanup_offset, sizeof "collect" - 1);
  }

  FakeRuntime& set(Symbol symbol, size_t offset, size_t word) {
    const auto index = static_cast<size_t>(symbol);
    symbols_.addresses[index] = &contents_[index];
    contents_[index].at(offset / kWordSize) = word;
    return *this;
  }

  FakeRuntime& drop(Symbol symbol) {
    symbols_.addresses[static_cast<size_t>(symbol)] = nullptr;
    return *this;
  }

  Identification identify() const { return druntime::identify(symbols_); }

 private:
  std::array<std::array<size_t, kMostBytesIdentified / kWordSize>, kSymbolNames.size()> contents_{};
  SymbolAddresses symbols_;
};

TEST(Identity, KnowsEachGenerationAndConvention) {
  using enum Generation;
  const std::tuple<Identification, Generation, bool> cases[] = {
      {FakeRuntime(kGdcPersonality, 0).set(kOldConfig, 0, 0).identify(), k2076, false},
      {FakeRuntime(kLdcPersonality, 36).set(kTypeInfoClass, 48, 19).identify(), k2098, true},
      {FakeRuntime(kLdcPersonality, 36).identify(), k2098, false},
      {FakeRuntime(kGdcPersonality, 35).set(kTypeInfoClass, 48, 19).identify(), k2109, false},
      {FakeRuntime(kLdcPersonality, 39).drop(kProcessGcMarks).identify(), k2111, false},
      {FakeRuntime(kLdcPersonality, 41).drop(kAttachThis).identify(), k2112, false},
      {FakeRuntime(kDmdPersonality, 41, kCleanupOffsetSince2113).identify(), k2113, true},
  };
  for (const auto& [found, generation, reversed] : cases) {
    ASSERT_EQ(found.outcome, Outcome::kKnown) << found.reason << found.symbol;
    EXPECT_EQ(found.identity.generation, generation);
    EXPECT_EQ(found.identity.reverses_arguments, reversed);
  }
}

TEST(Identity, RefusesWhatItDoesNotKnow) {
  EXPECT_EQ(identify({}).outcome, Outcome::kNoRuntime);
  for (const Identification& found :
       {FakeRuntime(kRtInit, 41).identify(), FakeRuntime(kLdcPersonality, 42).identify(),
        FakeRuntime(kLdcPersonality, 41, 56).identify(),
        FakeRuntime(kLdcPersonality, 39, kCleanupOffsetSince2113).identify(),
        FakeRuntime(kLdcPersonality, 41).drop(kRegistry).identify(),
        FakeRuntime(kLdcPersonality, 36).set(kOldConfig, 0, 0).identify()}) {
    EXPECT_EQ(found.outcome, Outcome::kUnknown);
  }
  EXPECT_STREQ(FakeRuntime(kGdcPersonality, 36).drop(kProcessGcMarks).identify().symbol,
               "thread_processGCMarks");
}

TEST(Vtable, HasEachGenerationsLength) {
  const std::pair<Generation, int> lengths[] = {{Generation::k2076, 29}, {Generation::k2098, 30},
                                                {Generation::k2109, 29}, {Generation::k2111, 33},
                                                {Generation::k2112, 35}, {Generation::k2113, 35}};
  for (const auto& [generation, length] : lengths) {
    EXPECT_EQ(std::ranges::count_if(build_vtable({generation}, &length),
                                    [](const void* slot) { return slot != nullptr; }),
              length);
  }
}

TEST(BlockLayout, EveryArrayFitsItsBlockWithAByteToSpare) {
  alignas(16) static std::byte memory[gcx::kMaxClassSize];
  for (const uint32_t attrs : {kAppendable, kAppendable | kStructFinal}) {
    for (size_t size = 1; size < 20'000; ++size) {
      const Block block{memory, gcx::kClassSizes[kArrayClassOf[size + metadata_size(size, attrs)]],
                        attrs};
      const ArrayBlock array(block);
      array.start(0);
      ASSERT_GE(array.capacity(), size);
      ASSERT_LT(array.data() + array.capacity(), block.end());
      ASSERT_EQ(array.data() == block.base, size + type_info_size(attrs) <= 2046);
      ASSERT_TRUE(array.replace_used(0, array.capacity(), false));
      if ((attrs & kStructFinal) != 0) type_info_of(block) = nullptr;
      ASSERT_EQ(array.used(), array.capacity());
    }
  }
}

}  // namespace
}  // namespace dgcx::druntime
