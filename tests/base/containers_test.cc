#include <gtest/gtest.h>

#include <map>
#include <vector>

#include "base/address_map.h"
#include "base/bitmap.h"
#include "tests/support/seed.h"

namespace dgcx {
namespace {

TEST(AddressMap, AgreesWithStdMap) {
  auto random = seeded_random();
  AddressMap<size_t> map;
  std::map<uintptr_t, size_t> model;
  for (size_t step = 0; step < 200'000; ++step) {
    const uintptr_t key = random() % 5000 * 16;
    if (random() % 3 != 0) {
      ASSERT_EQ(*map.insert(key, step), model.emplace(key, step).first->second);
    } else {
      map.erase(key);
      model.erase(key);
      ASSERT_EQ(map.find(key), nullptr);
    }
  }
  ASSERT_EQ(map.entries().size(), model.size());
  for (const auto& entry : map.entries()) EXPECT_EQ(entry.value, model.at(entry.key));
  map.release();
}

TEST(MappedVector, KeepsItsItemsAsItGrows) {
  MappedVector<size_t> vector;
  for (size_t i = 0; i < 100'000; ++i) ASSERT_TRUE(vector.push_back(i));
  EXPECT_FALSE(vector.reserve(size_t{1} << 58));
  for (size_t i = 0; i < 100'000; ++i) ASSERT_EQ(vector[i], i);
  vector.release();
}

TEST(Bitmap, AgreesWithAVectorOfBools) {
  constexpr size_t kBits = 320;
  auto random = seeded_random();
  std::array<uint64_t, kBits / 64> words{};
  Bitmap bitmap(words.data());
  std::vector<bool> model(kBits);
  const auto range = [&] {
    return std::pair<size_t, size_t>(std::minmax({random() % (kBits + 1), random() % (kBits + 1)}));
  };
  for (int step = 0; step < 20'000; ++step) {
    const bool value = random() % 2 == 0;
    const auto [from, to] = range();
    value ? bitmap.set_range(from, to) : bitmap.clear_range(from, to);
    for (size_t bit = from; bit < to; ++bit) model[bit] = value;

    const auto [begin, end] = range();
    size_t next = begin;
    size_t start = end;
    size_t count = 0;
    while (next < end && model[next] != value) ++next;
    while (start > begin && model[start - 1] == value) --start;
    for (size_t bit = begin; bit < end; ++bit) count += model[bit] ? 1 : 0;
    ASSERT_EQ(value ? bitmap.next_set(begin, end) : bitmap.next_clear(begin, end), next);
    ASSERT_EQ(value ? bitmap.start_of_set(begin, end) : bitmap.start_of_clear(begin, end), start);
    ASSERT_EQ(bitmap.count(begin, end), count);
  }
}

}  // namespace
}  // namespace dgcx
