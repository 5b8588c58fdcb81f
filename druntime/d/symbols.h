// Every druntime symbol that dgcx calls, reads, or takes as a sign of the compiler.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

// clang-format off
#define DGCX_RUNTIME_SYMBOLS(X) \
  /* Present in every runtime. */ \
  X(kRtInit, "rt_init") \
  X(kThreadSuspendAll, "thread_suspendAll") \
  X(kThreadResumeAll, "thread_resumeAll") \
  X(kThreadScanAll, "thread_scanAll") \
  X(kGetThis, "_D4core6thread10threadbase10ThreadBase7getThisFNbNiNfZCQCbQBzQBvQBm") \
  X(kFinalizeFromGc, "rt_finalizeFromGC") \
  X(kHasFinalizerInSegment, "rt_hasFinalizerInSegment") \
  X(kOnOutOfMemory, "onOutOfMemoryError") \
  X(kOnInvalidMemoryOperation, "onInvalidMemoryOperationError") \
  X(kOptions, "rt_options") \
  X(kObjectClass, "_D6Object7__ClassZ") \
  X(kTypeInfoClass, "_D8TypeInfo7__ClassZ") \
  X(kClassInfoVtable, "_D14TypeInfo_Class6__vtblZ") \
  X(kStructInfoClass, "_D15TypeInfo_Struct7__ClassZ") \
  X(kStructInfoVtable, "_D15TypeInfo_Struct6__vtblZ") \
  X(kStructAlignment, "_D6object15TypeInfo_Struct6talignMxFNaNbNdNiNfZm") \
  /* Present in some generations. */ \
  X(kOnOutOfMemoryUntraced, "onOutOfMemoryErrorNoGC") \
  X(kProcessGcMarks, "thread_processGCMarks") \
  X(kProcessThreadMarks, "_D2rt5tlsgc14processGCMarksFNbPvMDFNbQhZiZv") \
  X(kOldInstance, "_D2gc5proxy8instanceCQt11gcinterface2GC") \
  X(kOldConfig, "_D2gc6configQhSQnQm6Config") \
  X(kConfig, "_D4core2gc6configQhSQsQpQo6Config") \
  X(kInstance, "_D4core8internal2gc5proxy9_instanceCQBiQx11gcinterface2GC") \
  X(kRegistry, "_D4core2gc8registry7entriesASQBbQzQy5Entry") \
  X(kPlaceholderClass, "_D4core8internal2gc4impl5protoQo7ProtoGC7__ClassZ") \
  /* For dgcx's stopper. */ \
  X(kThreadClass, "_D4core6thread10threadbase10ThreadBase7__ClassZ") \
  X(kFirstThread, "_D4core6thread10threadbase10ThreadBase7sm_tbegCQBtQBrQBnQBe") \
  X(kFirstContext, "_D4core6thread10threadbase10ThreadBase7sm_cbegPSQBuQBs7context12StackContext") \
  X(kSwapExceptions, "_d_eh_swapContext") \
  X(kSwapDwarfExceptions, "_d_eh_swapContextDwarf") \
  X(kListLock, "_D4core6thread10threadbase10ThreadBase5slockFNbNdNiZCQBz4sync5mutex5Mutex") \
  X(kAboutToStartCount, "_D4core6thread10threadbase10ThreadBase13nAboutToStartm") \
  X(kSuspendDepth, "_D4core6thread10threadbase12suspendDepthk") \
  X(kMultiThreaded, "_D4core6thread10threadbase17multiThreadedFlagb") \
  X(kMonitorEnter, "_d_monitorenter") \
  X(kMonitorExit, "_d_monitorexit") \
  X(kUnlistThread, "_D4core6thread10threadbase10ThreadBase6removeFNbNiCQBxQBvQBrQBiZv") \
  /* A static link drops these unless the program calls them. */ \
  X(kAttachThis, "thread_attachThis") \
  X(kDetachByAddress, "thread_detachByAddr") \
  /* For starting the collector, and for doing that in the runtime's place. */ \
  X(kInitCollector, "gc_init_nothrow") \
  X(kThreadInit, "thread_init") \
  X(kThreadTerm, "thread_term") \
  X(kParseConfig, "_D4core2gc6config6Config10initializeMFNbNiZb") \
  X(kOldParseConfig, "_D2gc6config6Config10initializeMFNbNiZb") \
  /* Signs of the compiler. */ \
  X(kLdcPersonality, "_d_eh_personality") \
  X(kGdcPersonality, "__gdc_personality_v0") \
  X(kDmdPersonality, "__dmd_personality_v0")
// clang-format on

namespace dgcx::druntime {

#define DGCX_ENUMERATOR(id, name) id,
enum class Symbol : uint8_t { DGCX_RUNTIME_SYMBOLS(DGCX_ENUMERATOR) };
#undef DGCX_ENUMERATOR

#define DGCX_NAME(id, name) name,
inline constexpr std::array kSymbolNames = {DGCX_RUNTIME_SYMBOLS(DGCX_NAME)};
#undef DGCX_NAME

constexpr const char* name_of(Symbol symbol) { return kSymbolNames[static_cast<size_t>(symbol)]; }

// With the stock collector gone, nothing would pull the runtime's options, classes and hooks out of
// a static runtime. Each of these does. One that a runtime may lack must not be in the list above,
// because `-u` would make dgcx's weak reference to it a strong one.
inline constexpr std::array kKeptWithoutStock = {
    "_D4core2gc6config12__ModuleInfoZ", "_D2gc6config12__ModuleInfoZ",
    "_D4core8internal2gc4impl5protoQo12__ModuleInfoZ", "_D2rt8lifetime12__ModuleInfoZ",
    "_D4core9exception12__ModuleInfoZ"};

// Where one runtime has each symbol, or null.
struct SymbolAddresses {
  std::array<void*, kSymbolNames.size()> addresses{};

  void* operator[](Symbol symbol) const { return addresses[static_cast<size_t>(symbol)]; }

  // In a file it may be misaligned.
  size_t word_at(Symbol symbol, size_t offset) const {
    size_t word = 0;
    std::memcpy(&word, static_cast<const std::byte*>((*this)[symbol]) + offset, sizeof word);
    return word;
  }
};

// As the linker or the loader bound them when this library came into the process.
SymbolAddresses linked_symbols();

}  // namespace dgcx::druntime
