#include "record/type_table.h"

#include "thread/gate.h"

namespace dgcx::record {

bool TypeTable::open() {
  slots_ = static_cast<std::atomic<uint64_t>*>(map_memory(kSlots * sizeof *slots_));
  return slots_ != nullptr;
}

std::atomic<uint64_t>& TypeTable::slot_of(uint64_t key) const {
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  for (size_t index = (key >> kIdBits) * kGoldenRatio >> 40;; ++index) {
    std::atomic<uint64_t>& slot = slots_[index % kSlots];
    const uint64_t held = slot.load(std::memory_order_relaxed);
    if (held == 0 || (held & ~low_bits(kIdBits)) == key) return slot;
  }
}

TypeId TypeTable::id_of(const TypeSource& type) {
  const uint64_t key = type.key << kIdBits;
  if (key == 0) return format::kUntyped;
  // Another thread may have filled the empty slot meanwhile, with another key.
  const uint64_t held = slot_of(key).load(std::memory_order_relaxed);
  return (held & ~low_bits(kIdBits)) == key ? static_cast<TypeId>(held) : add(key, type);
}

TypeId TypeTable::add(uint64_t key, const TypeSource& type) {
  const thread::InsideGate inside(*thread::current());
  const Locked locked(lock_);
  std::atomic<uint64_t>& slot = slot_of(key);
  if (const uint64_t held = slot.load(std::memory_order_relaxed)) return static_cast<TypeId>(held);
  const size_t id = format::kFirstNamedType + name_ends_.size();
  if (id > low_bits(kIdBits) || !name_ends_.push_back(0)) return format::kUntyped;
  type.spell(names_);
  name_ends_[name_ends_.size() - 1] = names_.bytes().size();
  slot.store(key | id, std::memory_order_relaxed);
  return id;
}

std::string_view TypeTable::name_of(TypeId id) const {
  const size_t index = id - format::kFirstNamedType;
  const size_t begin = index == 0 ? 0 : name_ends_[index - 1];
  return {names_.bytes().data() + begin, name_ends_[index] - begin};
}

void TypeTable::write(RecordBuffer& out, TypeId id) const {
  out.begin_line().add("type", id).add("mangled", name_of(id)).end_line();
}

void TypeTable::add_name(RecordBuffer& out, TypeId id) {
  const thread::InsideGate inside(*thread::current());
  const Locked locked(lock_);
  out.add("mangled", name_of(id));
}

void TypeTable::write_one(RecordBuffer& out, TypeId id) {
  const thread::InsideGate inside(*thread::current());
  const Locked locked(lock_);
  write(out, id);
}

void TypeTable::write_all(RecordBuffer& out) const {
  for (size_t i = 0; i < name_ends_.size(); ++i) write(out, format::kFirstNamedType + i);
}

}  // namespace dgcx::record
