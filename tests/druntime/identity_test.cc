#include "druntime/identity.h"

#include <gtest/gtest.h>

#include <set>

#include "druntime/block_layout.h"
#include "druntime/vtable.h"

namespace dgcx::druntime {
namespace {

using enum Symbol;
using Outcome = Identification::Outcome;
using Symbols = std::set<Symbol>;

Symbols operator+(Symbols a, const Symbols& b) {
  a.insert(b.begin(), b.end());
  return a;
}

Identification identify_from(const Symbols& symbols) {
  return identify([&](Symbol symbol) { return symbols.contains(symbol); });
}

Symbols common() {
  return {kRtInit,
          kThreadSuspendAll,
          kThreadResumeAll,
          kThreadScanAll,
          kGetThis,
          kFinalizeFromGc,
          kHasFinalizerInSegment,
          kOnOutOfMemory,
          kOnInvalidMemoryOperation,
          kGetProxy,
          kObjectClass,
          kClassInfoVtable,
          kStructInfoClass};
}

Symbols modern() { return common() + Symbols{kConfig, kProtoVtable, kAllocatedInCurrentThread}; }
Symbols v2098() {
  return modern() + Symbols{kRegisterFactory, kProcessGcMarks, kProtoCollectNoStack};
}
Symbols v2112() {
  return modern() + Symbols{kRegisterFactoryWithHook, kGetArrayUsed, kTypeInfoEquals};
}

TEST(Identity, KnowsEachGenerationAndConvention) {
  const std::tuple<Symbols, Generation, bool> cases[] = {
      {common() + Symbols{kGdcPersonality, kProcessGcMarks, kOldInstance, kOldConfig},
       Generation::k2076, false},
      {v2098() + Symbols{kLdcIsProxied}, Generation::k2098, true},
      {v2098() + Symbols{kLdcPersonality, kTypeInfoEquals}, Generation::k2098, false},
      {modern() + Symbols{kGdcPersonality, kRegisterFactory, kProcessGcMarks}, Generation::k2109,
       false},
      {modern() + Symbols{kLdcIsProxied, kRegisterFactory, kGetArrayUsed}, Generation::k2111,
       false},
      {v2112() + Symbols{kLdcIsProxied}, Generation::k2112, false},
      {v2112() + Symbols{kDmdPersonality}, Generation::k2112, true},
  };
  for (const auto& [symbols, generation, reversed] : cases) {
    const Identification found = identify_from(symbols);
    ASSERT_EQ(found.outcome, Outcome::kKnown) << found.reason << found.symbol;
    EXPECT_EQ(found.identity.generation, generation);
    EXPECT_EQ(found.identity.reverses_arguments, reversed);
  }
}

TEST(Identity, RefusesWhatItDoesNotKnow) {
  EXPECT_EQ(identify_from({}).outcome, Outcome::kNoRuntime);
  EXPECT_EQ(identify_from({kThreadSuspendAll, kRtInit}).outcome, Outcome::kNoRuntime);
  EXPECT_EQ(identify_from(v2112()).outcome, Outcome::kUnknown);
  EXPECT_EQ(
      identify_from(common() + Symbols{kLdcIsProxied, kProcessGcMarks, kOldInstance, kOldConfig})
          .outcome,
      Outcome::kUnknown);
  // A future runtime whose registry has changed again.
  EXPECT_EQ(identify_from(modern() + Symbols{kLdcIsProxied, kGetArrayUsed}).outcome,
            Outcome::kUnknown);
  Symbols partial = v2098() + Symbols{kGdcPersonality};
  partial.erase(kProcessGcMarks);
  EXPECT_STREQ(identify_from(partial).symbol, "thread_processGCMarks");
}

TEST(Vtable, HasEachGenerationsLength) {
  const std::pair<Generation, int> lengths[] = {{Generation::k2076, 29},
                                                {Generation::k2098, 30},
                                                {Generation::k2109, 29},
                                                {Generation::k2111, 33},
                                                {Generation::k2112, 35}};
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
