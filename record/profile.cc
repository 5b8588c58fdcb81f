#include "record/profile.h"

#include <unwind.h>

#include <utility>

#include "base/lock_order.h"

namespace dgcx::record {

void CallStack::capture() {
  const auto note_frame = [](_Unwind_Context* frame, void* context) {
    auto& self = *static_cast<CallStack*>(context);
    if (const uintptr_t address = _Unwind_GetIP(frame)) self.frames_[self.count_++] = address;
    return self.count_ == self.frames_.size() ? _URC_END_OF_STACK : _URC_NO_REASON;
  };
  count_ = 0;
  expect_to_take(Rank::kLoader);
  _Unwind_Backtrace(note_frame, this);
}

uintptr_t CallStack::hash() const {
  uint64_t hash = 0;
  for (const uintptr_t frame : frames()) hash = std::rotl((hash ^ frame) * 0x9e3779b97f4a7c15, 29);
  return hash;
}

void Profile::open(RecordFile& claimed, const char* host) {
  file_.take_over(claimed);
  file_.begin_header(host).end_line();
  file_.flush();
}

void Profile::note_modules(std::string_view lines) {
  file_.buffer().put(lines);
  stacks_.release();  // Their addresses may now be in other code.
}

size_t Profile::number_of(const CallStack& stack) {
  if (const size_t* known = stacks_.find(stack.hash())) return *known;
  stacks_.insert(stack.hash(), stack_count_);  // Without memory, it is written again next time.
  RecordBuffer& out = file_.buffer();
  out.begin_line().add("stack", stack_count_).begin_array("frames");
  for (const uintptr_t frame : stack.frames()) out.add(nullptr, frame);
  out.end_array().end_line();
  return stack_count_++;
}

void Profile::note_sample(const Sample& sample, const CallStack& stack) {
  if (!live_.reserve(live_.size() + 1)) return;
  gcx::WeakReference* reference = gcx::create_weak_reference(sample.block);
  if (reference == nullptr || !live_.push_back({reference, sample_count_})) return;
  if (sample.type >= format::kFirstNamedType && written_types_.find(sample.type) == nullptr) {
    types_.write_one(file_.buffer(), sample.type);
    written_types_.insert(sample.type, true);
  }
  const size_t stack_number = number_of(stack);
  file_.buffer()
      .begin_line()
      .add("sample", sample_count_++)
      .add("at", stack_number)
      .add("of", sample.type)
      .add("size", sample.size)
      .add("interval", sample.interval)
      .add("stride", sample.stride)
      .end_line();
  file_.flush();
}

void Profile::note_collection(const char* kind) {
  RecordBuffer& out = file_.buffer();
  out.begin_line().add("collection", kind);
  out.add("time_us", file_.time_of(now())).add("covers", covered_samples_).begin_array("dead");
  const auto* end = std::remove_if(live_.begin(), live_.end(), [&](const LiveSample& sample) {
    if (gcx::target_of(*sample.reference) != nullptr) return false;
    out.add(nullptr, sample.number);
    gcx::destroy(*sample.reference);
    return true;
  });
  live_.resize(end - live_.begin());
  out.end_array().end_line();
  file_.flush();
}

void Profile::finish() {
  file_.buffer().begin_line().add("exit_us", file_.time_of(now())).end_line();
  file_.flush();
  file_.close();
}

void Profile::forget() {
  file_.close();
  for (const LiveSample& sample : live_) gcx::destroy(*sample.reference);
  live_.release();
  stacks_.release();
  written_types_.release();
  stack_count_ = sample_count_ = covered_samples_ = 0;
}

}  // namespace dgcx::record
