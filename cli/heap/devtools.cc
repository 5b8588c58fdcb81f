// The nodes are one above all, then the roots, then the blocks. The strings are that node's name,
// the roots' names and the types. An edge is an "element", whose index is the reference's offset in
// bytes.
//
// DevTools compares snapshots by ids. A block never moves, so its address serves. Those are odd, as
// a program's own objects are. A root's is even, and comes from its name.

#include "cli/heap/devtools.h"

#include <set>

#include "base/math.h"
#include "cli/show/progress.h"

namespace dgcx::cli {
namespace {

constexpr char kMeta[] =
    R"({"node_fields":["type","name","id","self_size","edge_count","trace_node_id"],)"
    R"("node_types":[["hidden","array","string","object","code","closure","regexp","number","native",)"
    R"("synthetic","concatenated string","sliced string","symbol","bigint"],)"
    R"("string","number","number","number","number"],)"
    R"("edge_fields":["type","name_or_index","to_node"],)"
    R"("edge_types":[["context","element","property","internal","hidden","shortcut","weak"],)"
    R"("string_or_number","node"],)"
    R"("trace_function_info_fields":["function_id","name","script_name","script_id","line","column"],)"
    R"("trace_node_fields":["id","function_info_index","count","size","children"],)"
    R"("sample_fields":["timestamp_us","last_assigned_id"],)"
    R"("location_fields":["object_index","script_id","line","column"]})";
constexpr uint64_t kNodeFields = 6;
constexpr int kObject = 3;
constexpr int kSynthetic = 9;
constexpr int kElement = 1;

// DevTools keeps 32 bits of each number.
uint64_t narrowed(uint64_t number) { return std::min<uint64_t>(number, UINT32_MAX); }

void write_nodes(const Graph& graph, OutputFile& out) {
  uint64_t count = 0;
  const auto node = [&](int type, uint64_t name, uint32_t id, uint64_t size, uint64_t edges) {
    out << (count++ == 0 ? "" : ",") << type << "," << name << "," << id << "," << narrowed(size)
        << "," << edges << ",0\n";
  };
  node(kSynthetic, 0, 1, 0, graph.roots.size());
  std::set<uint32_t> root_ids{0};
  for (const Root& root : graph.roots) {
    auto id = static_cast<uint32_t>(std::hash<std::string>()(root.name) % (1 << 29) * 2);
    while (!root_ids.insert(id).second) id += 2;
    node(kObject, count, id, 0, root.references.size());
  }
  Progress progress("Writing blocks", graph.blocks.size());
  for (BlockIndex block = 0; block < graph.blocks.size(); progress.update(++block)) {
    const GraphBlock& own = graph.blocks[block];
    node(kObject, 1 + graph.roots.size() + own.type, (own.address - graph.heap_base) / 8 | 1,
         own.size, graph.references_of(block).size());
  }
}

void write_edges(const Graph& graph, OutputFile& out) {
  uint64_t count = 0;
  Progress progress("Writing references", graph.references.size());
  const auto edge = [&](uint64_t index, uint64_t node) {
    out << (count == 0 ? "" : ",") << kElement << "," << narrowed(index) << ","
        << node * kNodeFields << "\n";
    progress.update(++count);
  };
  const auto edges = [&](const std::vector<Reference>& references) {
    for (const auto [word, target] : references)
      edge(word * kWordSize, 1 + graph.roots.size() + target);
  };
  for (size_t root = 0; root < graph.roots.size(); ++root) edge(root + 1, root + 1);
  for (const Root& root : graph.roots) edges(root.references);
  edges(graph.references);
}

}  // namespace

void write_for_devtools(const Graph& graph, OutputFile& out) {
  uint64_t edge_count = graph.roots.size() + graph.references.size();
  for (const Root& root : graph.roots) edge_count += root.references.size();
  out << R"({"snapshot":{"meta":)" << kMeta << R"(,"node_count":)"
      << 1 + graph.roots.size() + graph.blocks.size() << R"(,"edge_count":)" << edge_count
      << R"(,"trace_function_count":0},)"
      << "\n\"nodes\":[";
  write_nodes(graph, out);
  out << "],\n\"edges\":[";
  write_edges(graph, out);
  out << "],\n"
      << R"("trace_function_infos":[],"trace_tree":[],"samples":[],"locations":[],)"
      << "\n\"strings\":[" << as_json_string(graph.origin.name());
  for (const Root& root : graph.roots) out << ",\n" << as_json_string(root.describe());
  for (const std::string& type : graph.types) out << ",\n" << as_json_string(type);
  out << "]}\n";
}

}  // namespace dgcx::cli
