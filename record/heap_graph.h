// Writes the graph of a snapshot: the roots, and every block that they reach.
//
// Blocks are numbered as a breadth-first search finds them, and written in that order. So any start
// of the file is a graph too, in which each block is reachable. The search keeps its own record of
// what it has seen, and changes nothing in the heap.
//
// Everything here needs the world stopped, and the last sweep finished.
#pragma once

#include "record/block_types.h"
#include "record/record_file.h"

namespace dgcx::gcx {

class HeapGraph {
 public:
  HeapGraph(const SpanTable& spans, const BlockTypes& types, RecordFile& file);
  HeapGraph(const HeapGraph&) = delete;
  HeapGraph& operator=(const HeapGraph&) = delete;
  ~HeapGraph();

  // Unaligned ends are rounded inwards.
  void add_range(format::Item kind, uintptr_t begin, uintptr_t end);
  void add_root(const void* root);

  // Returns 0 or an error number.
  int finish();

 private:
  void write_references(uintptr_t begin, size_t words);
  void write_block(const Block& block);

  const SpanTable& spans_;
  const BlockTypes& types_;
  RecordFile& file_;
  RecordBuffer& out_;
  MappedVector<uint32_t> numbers_;  // Beside the states: a block's number plus one, or 0.
  MappedVector<const std::byte*> found_;
  int error_ = 0;
};

}  // namespace dgcx::gcx
