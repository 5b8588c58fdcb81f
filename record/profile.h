// `profile=FILE`: sampled allocations with their stacks, and which of them each collection found
// dead.
//
// Every line is written at once, so a program that is killed loses nothing. A sample is a weak
// reference, which the collector clears as it does any other.
#pragma once

#include "base/address_map.h"
#include "gcx/collector.h"
#include "record/record_file.h"
#include "record/type_table.h"

namespace dgcx::record {

// Return addresses, innermost first.
class CallStack {
 public:
  // No lock, since the unwinder may take the loader's.
  void capture();

  std::span<const uintptr_t> frames() const { return {frames_.data(), count_}; }
  uintptr_t hash() const;

 private:
  std::array<uintptr_t, 64> frames_;
  size_t count_ = 0;
};

struct Sample {
  void* block;
  size_t size;
  size_t interval;
  size_t stride;
  TypeId type;
};

// Everything here needs the recorder's lock, outside the gate.
class Profile {
 public:
  explicit constexpr Profile(TypeTable& types) : types_(types) {}

  // Takes over a file that has been claimed. Any earlier profile must have been forgotten.
  void open(RecordFile& claimed, const char* host);
  bool is_open() const { return file_.is_open(); }

  // Lines from write_modules(). They replace the earlier ones.
  void note_modules(std::string_view lines);
  void note_sample(const Sample& sample, const CallStack& stack);
  // Before each pause. A block that is sampled after a cycle's last one has not been judged by it.
  void note_pause_ahead() { covered_samples_ = sample_count_; }
  void note_collection(const char* kind);

  void finish();
  // In the child of a fork.
  void forget();

 private:
  struct LiveSample {
    gcx::WeakReference* reference;
    size_t number;
  };

  size_t number_of(const CallStack& stack);

  TypeTable& types_;
  RecordFile file_;
  AddressMap<size_t> stacks_;  // From a hash to a number.
  AddressMap<bool> written_types_;
  MappedVector<LiveSample> live_;
  size_t stack_count_ = 0;
  size_t sample_count_ = 0;
  size_t covered_samples_ = 0;
};

}  // namespace dgcx::record
