#include "druntime/common/start.h"

#include "gcx/collector.h"
#include "record/recorder.h"
#include "thread/loaded_objects.h"
#include "thread/residence.h"
#include "thread/service.h"
#include "thread/stopper.h"

namespace dgcx::druntime {
namespace {

// After the exit summary, which has a later priority.
[[gnu::destructor(101)]] void on_unload() {
  if (!thread::is_unpinned()) return;
  gcx::dismiss_threads();
  record::g_recorder.take_down_status();
  thread::remove_exit_callback();
  thread::remove_stop_handler();
}

void let_process_end() {
  if (thread::has_main_thread_exited()) record::g_recorder.stop_listening();
  gcx::rest_threads();
}

}  // namespace

bool start_collector(gcx::Host& host, record::TypeNamer* namer) {
  bool has_started = false;
  thread::Service::make_room_for_tls(thread::total_tls_size());
  gcx::in_a_turn([&] {
    has_started = gcx::start(host, record::g_recorder);
    if (!has_started) return;
    record::g_recorder.start(host, namer);
    thread::on_last_exit(let_process_end);
  });
  has_started ? thread::pin_code() : message("cannot map memory for a heap; raise `ulimit -v`");
  return has_started;
}

void warn_if_stock_is_asked_for() {
  if (options().use_stock)
    message("gc=stock is ignored: this program was linked without the stock collector");
}

}  // namespace dgcx::druntime
