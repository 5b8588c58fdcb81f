// Gives each type that the program allocates a small number, and keeps its name. The name is read
// when the type is first seen, since its description may be gone by the time anyone asks.
#pragma once

#include <atomic>

#include "base/function_ref.h"
#include "base/lock.h"
#include "gcx/block.h"
#include "record/formats.h"
#include "record/record_buffer.h"

namespace dgcx::record {

using format::TypeId;

// A type as a front end knows it.
struct TypeSource {
  uintptr_t key;  // Its low 48 bits tell it from every other type. 0 if there is no type.
  // Appends its mangled name. Runs inside the gate.
  FunctionRef<void(RecordBuffer&)> spell;
};

// Calls use() with what a front end makes of the type that a block was asked for with.
using TypeNamer = void(const void* type, gcx::Attrs attrs,
                       FunctionRef<void(const TypeSource&)> use);

class TypeTable {
 public:
  bool open();
  bool is_open() const { return slots_ != nullptr; }

  // Takes no lock for a known type. Outside the gate. Untyped once the table is full.
  TypeId id_of(const TypeSource& type);

  // Outside the gate. Adds the name to a line that is being written.
  void add_name(RecordBuffer& out, TypeId id);
  // Each writes lines that give a number and a name.
  void write_one(RecordBuffer& out, TypeId id);  // Outside the gate.
  void write_all(RecordBuffer& out) const;       // Gate closed.

 private:
  static constexpr int kIdBits = 16;
  static constexpr size_t kSlots = size_t{2} << kIdBits;

  // The slot that holds the key, or the empty one where it would go.
  std::atomic<uint64_t>& slot_of(uint64_t key) const;
  TypeId add(uint64_t key, const TypeSource& type);
  std::string_view name_of(TypeId id) const;
  void write(RecordBuffer& out, TypeId id) const;

  // A key above a number, or 0. Relaxed: one word is all that a lookup reads.
  std::atomic<uint64_t>* slots_ = nullptr;
  Lock lock_{Rank::kTypeNames};  // Taken inside the gate, so that no pause or fork finds it held.
  RecordBuffer names_;
  MappedVector<size_t> name_ends_;
};

}  // namespace dgcx::record
