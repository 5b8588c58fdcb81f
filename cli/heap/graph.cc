#include "cli/heap/graph.h"

#include <unordered_map>
#include <utility>

#include "base/math.h"
#include "cli/heap/root_names.h"
#include "cli/show/figures.h"
#include "cli/show/progress.h"
#include "cli/symbols/names.h"

namespace dgcx::cli {
namespace {

using record::format::Item;

// The packed part of a snapshot. See record/heap_graph.h.
class GraphReader {
 public:
  GraphReader(RecordReader& file, Graph& graph, RootNames& root_names, const TypeNames& types)
      : file_(file), bytes_(file.bytes()), graph_(graph), root_names_(root_names), types_(types) {}

  void read() {
    Progress progress("Reading the snapshot", file_.size());
    try {
      for (uint64_t item = 0; (item = take()) != static_cast<uint8_t>(Item::kEnd);
           progress.update(taken_)) {
        if (item > static_cast<uint8_t>(Item::kThreadRange))
          throw Damage("an item is of no known kind");
        static_cast<Item>(item) == Item::kBlock ? read_block() : read_root(static_cast<Item>(item));
      }
      if (graph_.blocks.size() != found_ || bytes_.sgetc() != EOF)
        throw Damage("it ends too early");
      graph_.is_whole = true;
    } catch (const Cut&) {
      drop_references_past_the_cut();
    } catch (const Damage& damage) {
      throw file_.damaged("byte " + std::to_string(taken_) + " of its graph", damage.what());
    }
  }

 private:
  struct Cut : std::exception {};

  uint64_t take() {
    uint64_t number = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const int byte = bytes_.sbumpc();
      if (byte == EOF) throw Cut();
      ++taken_;
      number |= static_cast<uint64_t>(byte & 0x7f) << shift;
      if (byte < 0x80) return number;
    }
    throw Damage("a number is too long");
  }

  // Calls visit(word, target).
  template <typename Visit>
  void read_references(uint64_t size, Visit visit) {
    for (uint64_t count = 0, gap = 0; (gap = take()) != 0;) {
      if (gap > size / kWordSize - count) throw Damage("a reference lies outside what holds it");
      count += gap;
      const uint64_t back = take();
      if (back > found_ || found_ == UINT32_MAX) throw Damage("a reference leads to no block");
      visit(count - 1, static_cast<BlockIndex>(back == 0 ? found_++ : found_ - back));
    }
  }

  static uint32_t narrowed(uint64_t word) { return std::min<uint64_t>(word, UINT32_MAX); }

  void read_root(Item kind) {
    const uint64_t begin = take();
    const RootRange range{kind, begin, begin + take()};
    bool is_counted = false;
    read_references(range.end - begin, [&](uint64_t word, BlockIndex target) {
      const uint64_t address = begin + word * kWordSize;
      const RootName name = root_names_.name_of(range, address);
      const auto [known, is_new] = roots_.try_emplace(name.text, graph_.roots.size());
      if (is_new)
        graph_.roots.push_back(
            {name.text, name.is_stack, {}, name.text.substr(0, name.text.find(", of "))});
      if (name.is_fiber && !std::exchange(is_counted, true)) ++graph_.roots[known->second].fibers;
      graph_.roots[known->second].references.push_back(
          {narrowed((address - name.begin) / kWordSize), target});
    });
  }

  // Size is all that tells untyped blocks apart.
  uint32_t type_of(uint64_t number, uint64_t size) {
    constexpr uint64_t kLarge = 32 * kKiB + 1;
    const bool is_untyped = number == record::format::kUntyped;
    const uint64_t key = is_untyped ? ~std::min(size, kLarge) : number;
    if (const auto known = types_by_key_.find(key); known != types_by_key_.end())
      return known->second;
    const std::string name = is_untyped
                                 ? "(untyped, " + (size < kLarge ? show_bytes(size) : "large") + ")"
                                 : types_[number];
    // Each library may have a TypeInfo of its own for the same type.
    const auto [named, is_new] = types_by_name_.try_emplace(name, graph_.types.size());
    if (is_new) graph_.types.push_back(name);
    return types_by_key_[key] = named->second;
  }

  void read_block() {
    constexpr uint64_t kLargestHeap = 1024 * kGiB;
    if (graph_.blocks.size() == found_) throw Damage("nothing refers to a block");
    const uint64_t offset = take();
    const uint64_t size = take();
    if (offset >= kLargestHeap || size == 0 || size > kLargestHeap)
      throw Damage("a block lies outside the heap");
    const uint32_t type = type_of(take(), size);
    graph_.blocks.push_back({graph_.heap_base + offset, size, graph_.references.size(), type});
    read_references(size, [&](uint64_t word, BlockIndex target) {
      graph_.references.push_back({narrowed(word), target});
    });
  }

  void drop_references_past_the_cut() {
    const auto is_lost = [&](const Reference& reference) {
      return reference.target >= graph_.blocks.size();
    };
    for (Root& root : graph_.roots) std::erase_if(root.references, is_lost);
    size_t kept = 0;
    for (BlockIndex block = 0; block < graph_.blocks.size(); ++block) {
      const std::span<const Reference> references = graph_.references_of(block);
      graph_.blocks[block].first_reference = kept;
      for (const Reference reference : references) {
        if (!is_lost(reference)) graph_.references[kept++] = reference;
      }
    }
    graph_.references.resize(kept);
  }

  RecordReader& file_;
  std::streambuf& bytes_;
  Graph& graph_;
  RootNames& root_names_;
  const TypeNames& types_;
  uint64_t taken_ = 0;
  uint64_t found_ = 0;  // Blocks that have been referred to.
  std::unordered_map<std::string, size_t> roots_;
  std::unordered_map<uint64_t, uint32_t> types_by_key_;
  std::unordered_map<std::string, uint32_t> types_by_name_;
};

}  // namespace

std::string Root::describe() const {
  return fibers == 0 ? name
                     : "the stack" + std::string(fibers == 1 ? "" : "s") + " of " +
                           show_count(fibers, "fiber") + " in " + name;
}

Graph read_graph(const std::filesystem::path& path) {
  RecordReader file(path, record::format::kSnapshot);
  Graph graph;
  graph.origin = file.origin();
  RootNames root_names(graph.origin.pid, graph.modules);
  TypeNames types;
  const bool has_graph = file.read_lines([&](const Fields& line) {
    if (line.has("dgcx")) {
      graph.has_types = line.number("has_types") != 0;
    } else if (line.has("graph")) {
      graph.heap_base = line.number("graph");
    } else if (!types.read(line) && !root_names.read(line)) {
      throw Damage("it is no line of a snapshot");
    }
    return !line.has("graph");
  });
  if (has_graph) GraphReader(file, graph, root_names, types).read();
  return graph;
}

}  // namespace dgcx::cli
