#include "record/heap_graph.h"

#include <cerrno>
#include <utility>

#include "base/compiler.h"

namespace dgcx::gcx {

HeapGraph::HeapGraph(const SpanTable& spans, const BlockTypes& types, RecordFile& file)
    : spans_(spans), types_(types), file_(file), out_(file.buffer()) {
  size_t states = 1;
  spans.for_each_span(spans.starts(), [&](PageIndex span) {
    states = std::max(states, spans.map().entry(span).state_offset() + spans.states(span).size());
  });
  if (!numbers_.reserve(states)) error_ = ENOMEM;
}

HeapGraph::~HeapGraph() {
  numbers_.release();
  found_.release();
}

DGCX_READS_ANY_MEMORY void HeapGraph::write_references(uintptr_t begin, size_t words) {
  constexpr size_t kFlushBytes = 256 * kKiB;
  const auto flush_if_full = [&] {
    if (error_ == 0 && out_.bytes().size() >= kFlushBytes) error_ = file_.flush();
  };
  size_t last = 0;
  for (size_t count = 1; count <= words && error_ == 0; ++count) {
    const Block target = spans_.find(pointer_to(pointer_to<const AnyWord>(begin)[count - 1]));
    if (!target) continue;
    uint32_t& number = numbers_[spans_.state_index_of(target.base)];
    out_.pack(count - std::exchange(last, count));
    out_.pack(number == 0 ? 0 : found_.size() + 1 - number);
    if (number == 0 && (found_.size() == UINT32_MAX || !found_.push_back(target.base)))
      error_ = ENOMEM;
    if (number == 0) number = found_.size();
    flush_if_full();
  }
  out_.pack(0);
  flush_if_full();
}

void HeapGraph::add_range(format::Item kind, uintptr_t begin, uintptr_t end) {
  begin = round_up(begin, kWordSize);
  if (begin >= end || error_ != 0) return;
  out_.pack(static_cast<uint8_t>(kind));
  out_.pack(begin);
  out_.pack(end - begin);
  write_references(begin, (end - begin) / kWordSize);
}

void HeapGraph::add_root(const void* root) {
  if (error_ != 0) return;
  out_.pack(static_cast<uint8_t>(format::Item::kRegisteredRoot));
  out_.pack(0);
  out_.pack(kWordSize);
  write_references(address_of(&root), 1);
}

void HeapGraph::write_block(const Block& block) {
  out_.pack(static_cast<uint8_t>(format::Item::kBlock));
  out_.pack(address_of(block.base) - spans_.map().base());
  out_.pack(block.size);
  out_.pack(types_.get(spans_, block.base));
  write_references(address_of(block.base),
                   (block.attrs & kNoScan) == 0 ? block.size / kWordSize : 0);
}

int HeapGraph::finish() {
  constexpr size_t kPrefetchDistance = 8;
  for (size_t next = 0; next < found_.size() && error_ == 0; ++next) {
    __builtin_prefetch(found_[std::min(next + kPrefetchDistance, found_.size() - 1)]);
    write_block(spans_.find(found_[next]));
  }
  if (error_ != 0) return error_;
  out_.pack(static_cast<uint8_t>(format::Item::kEnd));
  return file_.flush();
}

}  // namespace dgcx::gcx
