// Writes the graph of a snapshot: the roots, and every block that they reach.
//
// Blocks are numbered as a breadth-first search finds them, and written in that order. So any start
// of the file is a graph too, in which each block is reachable. The search keeps its own record of
// what it has seen, and changes nothing in the heap.
#pragma once

#include "gcx/fast_path.h"
#include "record/formats.h"
#include "record/record_file.h"

namespace dgcx::record {

class HeapGraph {
 public:
  HeapGraph(const gcx::StoppedHeap& heap, RecordFile& file);
  HeapGraph(const HeapGraph&) = delete;
  HeapGraph& operator=(const HeapGraph&) = delete;
  ~HeapGraph();

  // Returns 0 or an error number.
  int write();

 private:
  void write_root(const gcx::Root& root);
  void write_block(const gcx::Block& block);
  void write_references(uintptr_t begin, size_t words, const gcx::Block& holder);

  const gcx::StoppedHeap& heap_;
  RecordFile& file_;
  RecordBuffer& out_;
  MappedVector<uint32_t> numbers_;  // For each slot: a block's number plus one, or 0.
  MappedVector<const std::byte*> found_;
  int error_ = 0;
};

}  // namespace dgcx::record
