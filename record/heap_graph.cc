#include "record/heap_graph.h"

#include <cerrno>
#include <utility>

#include "base/compiler.h"

namespace dgcx::record {

HeapGraph::HeapGraph(const gcx::StoppedHeap& heap, RecordFile& file)
    : heap_(heap), file_(file), out_(file.buffer()) {
  if (!numbers_.reserve(heap.slot_count())) error_ = ENOMEM;
}

HeapGraph::~HeapGraph() {
  numbers_.release();
  found_.release();
}

DGCX_READS_ANY_MEMORY void HeapGraph::write_references(uintptr_t begin, size_t words,
                                                       const gcx::Block& holder) {
  constexpr size_t kFlushBytes = 256 * kKiB;
  const auto flush_if_full = [&] {
    if (error_ == 0 && out_.bytes().size() >= kFlushBytes) error_ = file_.flush();
  };
  size_t last = 0;
  for (size_t count = 1; count <= words && error_ == 0; ++count) {
    const void* word = pointer_to(pointer_to<const AnyWord>(begin)[count - 1]);
    const gcx::Block target = gcx::is_in_heap(word) ? heap_.block_kept_by(word) : gcx::Block{};
    if (!target || (holder && !heap_.may_hold_pointer(holder, count - 1))) continue;
    uint32_t& number = numbers_[gcx::slot_number_of(target)];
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

void HeapGraph::write_root(const gcx::Root& root) {
  using enum gcx::Root::Kind;
  // The format has no item for the roots that last only a moment.
  if (root.kind == kFinalizing || root.kind == kAttaching || error_ != 0) return;
  const format::Item item = root.kind == kRegistered ? format::Item::kRegisteredRoot
                            : root.kind == kThread   ? format::Item::kThreadRange
                                                     : format::Item::kRange;
  out_.pack(static_cast<uint8_t>(item));
  out_.pack(root.is_copy ? 0 : address_of(root.words.data()));
  out_.pack(root.words.size_bytes());
  write_references(address_of(root.words.data()), root.words.size(), {});
}

void HeapGraph::write_block(const gcx::Block& block) {
  out_.pack(static_cast<uint8_t>(format::Item::kBlock));
  out_.pack(address_of(block.base) - heap_.base());
  out_.pack(block.size);
  out_.pack(heap_.tag_of(block));
  const bool has_words = gcx::scan_for(block.attrs) == gcx::Scan::kEveryWord;
  write_references(address_of(block.base), has_words ? block.size / kWordSize : 0, block);
}

int HeapGraph::write() {
  constexpr size_t kPrefetchDistance = 8;
  out_.begin_line().add("graph", heap_.base()).end_line();
  heap_.for_each_root([this](const gcx::Root& root) { write_root(root); });
  for (size_t next = 0; next < found_.size() && error_ == 0; ++next) {
    __builtin_prefetch(found_[std::min(next + kPrefetchDistance, found_.size() - 1)]);
    write_block(heap_.block_at(found_[next]));
  }
  if (error_ != 0) return error_;
  out_.pack(static_cast<uint8_t>(format::Item::kEnd));
  return file_.flush();
}

}  // namespace dgcx::record
