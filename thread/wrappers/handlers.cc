// Runs the program's signal handlers through trampolines that first leave any blocking region, so
// that none runs while its thread counts as stopped. The program sees only its own handlers.

#include <dlfcn.h>

#include <array>
#include <csignal>

#include "thread/alibi.h"
#include "thread/loaded_objects.h"
#include "thread/region.h"
#include "thread/stopper.h"
#include "thread/wrappers/next_definition.h"
#include "thread/wrappers/waits.h"

namespace dgcx::thread {
namespace {

using PlainHandler = void (*)(int);
using InfoHandler = void (*)(int, siginfo_t*, void*);
using SetAction = int(int, const struct sigaction*, struct sigaction*);
using SetHandler = PlainHandler(int, PlainHandler);

// One table for each kind of handler, so that a signal which arrives in the middle of a change
// still calls a function of the kind that the kernel's flags promise.
constinit std::array<std::atomic<PlainHandler>, NSIG> g_plain{};
constinit std::array<std::atomic<InfoHandler>, NSIG> g_with_info{};

// Handlers that are declared with one parameter sometimes read all three.
void plain_trampoline(int signal, siginfo_t* info, void* context) {
  before_program_handler();
  reinterpret_cast<InfoHandler>(reinterpret_cast<void*>(g_plain[signal].load()))(signal, info,
                                                                                 context);
}

void info_trampoline(int signal, siginfo_t* info, void* context) {
  before_program_handler();
  g_with_info[signal].load()(signal, info, context);
}

template <typename Function>
PlainHandler as_plain(Function* function) {
  return reinterpret_cast<PlainHandler>(reinterpret_cast<void*>(function));
}

bool is_programs_function(PlainHandler handler) {
  return handler != SIG_DFL && handler != SIG_IGN && handler != SIG_HOLD && handler != SIG_ERR &&
         handler != as_plain(plain_trampoline) && handler != as_plain(info_trampoline) &&
         !is_stop_handler(reinterpret_cast<void*>(handler));
}

// Swaps a handler for a trampoline on its way to the kernel, and back on its way out.
class Substitution {
 public:
  explicit Substitution(int signal)
      : signal_(signal), active_(g_wrappers_started && signal > 0 && signal < NSIG) {
    if (!active_) return;
    previous_plain_ = g_plain[signal];
    previous_with_info_ = g_with_info[signal];
  }

  PlainHandler inward(PlainHandler handler, bool with_info) const {
    if (!active_ || !is_programs_function(handler)) return handler;
    if (!with_info) {
      g_plain[signal_] = handler;
      return as_plain(plain_trampoline);
    }
    g_with_info[signal_] = reinterpret_cast<InfoHandler>(reinterpret_cast<void*>(handler));
    return as_plain(info_trampoline);
  }

  PlainHandler outward(PlainHandler installed) const {
    if (installed == as_plain(plain_trampoline)) return previous_plain_;
    return installed == as_plain(info_trampoline) ? as_plain(previous_with_info_) : installed;
  }

 private:
  int signal_;
  bool active_;
  PlainHandler previous_plain_ = nullptr;
  InfoHandler previous_with_info_ = nullptr;
};

constinit NextDefinition next_sigaction("sigaction");

int set_action(int signal, const struct sigaction* wanted, struct sigaction* previous) {
  const Substitution substitution(signal);
  struct sigaction action {};
  if (wanted != nullptr) {
    action = *wanted;
    action.sa_handler =
        substitution.inward(wanted->sa_handler, (wanted->sa_flags & SA_SIGINFO) != 0);
  }
  const int result =
      next_sigaction.get<SetAction>()(signal, wanted != nullptr ? &action : nullptr, previous);
  if (result == 0 && previous != nullptr)
    previous->sa_handler = substitution.outward(previous->sa_handler);
  return result;
}

PlainHandler set_handler(NextDefinition& next, int signal, PlainHandler handler) {
  const Substitution substitution(signal);
  return substitution.outward(next.get<SetHandler>()(signal, substitution.inward(handler, false)));
}

bool is_here(const void* address) {
  return object_at(address_of(address)).segment ==
         object_at(address_of(reinterpret_cast<void*>(info_trampoline))).segment;
}

}  // namespace

DGCX_WRAPPER SetAction wrap_sigaction asm("sigaction");
int wrap_sigaction(int signal, const struct sigaction* wanted, struct sigaction* previous) {
  return set_action(signal, wanted, previous);
}

// These reach the kernel without going through sigaction()'s public name.
#define DGCX_HANDLER_SETTERS(X) \
  X(signal) X(bsd_signal) X(ssignal) X(sysv_signal) X(__sysv_signal) X(sigset)

#define DGCX_WRAP(name)                                        \
  static constinit NextDefinition next_##name(#name);          \
  DGCX_WRAPPER SetHandler wrap_##name asm(#name);              \
  PlainHandler wrap_##name(int number, PlainHandler handler) { \
    return set_handler(next_##name, number, handler);          \
  }
DGCX_HANDLER_SETTERS(DGCX_WRAP)

#define DGCX_RESOLVE(name) next_##name.resolve();
[[gnu::constructor(101)]] static void resolve_setters() {
  next_sigaction.resolve();
  DGCX_HANDLER_SETTERS(DGCX_RESOLVE)
}

// It cannot be put behind a trampoline now: it may be passing signals on to the one it replaced.
bool has_unseen_handler() {
  bool any = false;
  for_each_bit(arch::all_signals(), [&](size_t bit) {
    any = any || is_programs_function(arch::installed_handler(static_cast<int>(bit) + 1));
  });
  return any;
}

bool start_wrappers() {
  // Loaded by dlopen(), this code comes after libc, and the program's calls pass it by.
  if (!is_here(dlsym(RTLD_DEFAULT, "sigaction")) || !is_here(dlsym(RTLD_DEFAULT, "signal")))
    return false;
  if (g_wrappers_started.exchange(true)) return true;
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action {};
    if (set_action(signal, nullptr, &action) != 0) continue;
    if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN)
      set_action(signal, &action, nullptr);
  }
  choose_waits();
  return true;
}

}  // namespace dgcx::thread
