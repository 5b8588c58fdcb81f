#include "tests/c_api/bait.h"

namespace dgcx {
namespace {

TEST(Api, BadArgumentsAreRefused) {
  EXPECT_EQ(dgcx_init(), 0);
  for (const size_t size : {size_t{0}, SIZE_MAX, SIZE_MAX / 2}) {
    EXPECT_EQ(dgcx_alloc(size), nullptr);
    EXPECT_EQ(dgcx_alloc_finalized(size, nullptr), nullptr);
  }
  dgcx_free(nullptr);
  dgcx_weak_destroy(nullptr);
  EXPECT_EQ(dgcx_weak_get(nullptr), nullptr);
  EXPECT_EQ(dgcx_add_callback(nullptr, nullptr), -1);
}

TEST(Api, WeakReferencesClearBeforeFinalizersRun) {
  static int cleared_in_time = 0;
  run_apart([] {
    for (int i = 0; i < 100; ++i) {
      void* block = dgcx_alloc_finalized(sizeof(dgcx_weak*), [](void* dying) {
        dgcx_weak* weak = *static_cast<dgcx_weak**>(dying);
        cleared_in_time += dgcx_weak_get(weak) == nullptr ? 1 : -1000;
        dgcx_weak_destroy(weak);
      });
      *static_cast<dgcx_weak**>(block) = dgcx_weak_create(block);
    }
  });
  dgcx_collect();
  EXPECT_GE(cleared_in_time, 90);
}

TEST(Api, FreeingClearsEveryWeakReferenceToABlock) {
  auto* block = static_cast<char*>(dgcx_alloc_data(64));
  int outside = 0;
  dgcx_weak* references[] = {dgcx_weak_create(block), dgcx_weak_create(block + 9),
                             dgcx_weak_create(block), dgcx_weak_create(&outside)};
  dgcx_collect();
  EXPECT_EQ(dgcx_weak_get(references[1]), block + 9);
  EXPECT_EQ(dgcx_base(block + 9), block);
  dgcx_weak_destroy(references[2]);
  dgcx_free(block);
  EXPECT_EQ(dgcx_weak_get(references[0]), nullptr);
  EXPECT_EQ(dgcx_weak_get(references[1]), nullptr);
  EXPECT_EQ(dgcx_weak_get(references[3]), &outside);
  for (const int i : {0, 1, 3}) dgcx_weak_destroy(references[i]);
}

TEST(Api, CallbacksBracketACollectionAndMayUseTheHeap) {
  std::vector<dgcx_event> events;
  const dgcx_callback record = [](const dgcx_event* event, void* context) {
    static_cast<std::vector<dgcx_event>*>(context)->push_back(*event);
    dgcx_stats stats;
    dgcx_get_stats(&stats, sizeof stats);
    EXPECT_NE(dgcx_alloc(100'000), nullptr);
    dgcx_collect();
  };
  dgcx_disable();
  run_apart([] {
    for (int i = 0; i < 10'000; ++i) dgcx_alloc_data(1024);
  });
  ASSERT_EQ(dgcx_add_callback(record, &events), 0);
  dgcx_collect();
  dgcx_remove_callback(record, &events);
  dgcx_collect();
  dgcx_enable();
  ASSERT_EQ(events.size(), 2U);
  EXPECT_EQ(events[0].phase, DGCX_COLLECTION_BEGIN);
  EXPECT_EQ(events[1].phase, DGCX_COLLECTION_END);
  EXPECT_GT(events[1].reclaimed_bytes, 9'000'000U);
}

TEST(Api, StatisticsRespectTheCallersSize) {
  dgcx_collect();
  dgcx_stats stats{0, 77, 0, 0, 0, 0};
  dgcx_get_stats(&stats, sizeof stats.collections);
  EXPECT_GT(stats.collections, 0U);
  EXPECT_EQ(stats.used_bytes, 77U);
}

}  // namespace
}  // namespace dgcx
