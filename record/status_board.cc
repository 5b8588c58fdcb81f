#include "record/status_board.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "arch/linux/own_memory.h"

namespace dgcx::record {
namespace {

using format::StatusPage;

template <size_t kSize>
void put_text(std::array<char, kSize>& field, const char* text) {
  const std::string_view given = text == nullptr ? "" : text;
  field = {};
  std::copy_n(given.begin(), std::min(given.size(), kSize - 1), field.begin());
}

void detach(const void* page) { syscall(SYS_shmdt, page); }

StatusPage* make_page() {
  const long segment = syscall(SYS_shmget, IPC_PRIVATE, StatusPage::kSize, 0600);
  if (segment < 0) return nullptr;
  const long address = syscall(SYS_shmat, segment, nullptr, 0);
  syscall(SYS_shmctl, segment, IPC_RMID, nullptr);
  if (address == -1) return nullptr;
  madvise(pointer_to(address), StatusPage::kSize, MADV_DONTFORK);
  return pointer_to<StatusPage>(address);
}

// In ways that make nothing, so that a filter which kills leaves nothing behind.
void try_system_calls() {
  syscall(SYS_shmget, IPC_PRIVATE, 0, 0);
  syscall(SYS_shmat, -1, nullptr, 0);
  syscall(SYS_shmctl, -1, IPC_RMID, nullptr);
  detach(nullptr);
}

}  // namespace

void StatusBoard::open(const char* host) {
  // A set-ID program has rights that its user, who could name a log for it, has not.
  if (page_ != nullptr || getauxval(AT_SECURE) != 0 ||
      arch::is_fatal_to([] { try_system_calls(); }))
    return;
  put_text(figures_.host, host);
  page_ = make_page();
}

void StatusBoard::publish() {
  StatusPage* page = page_;
  if (page == nullptr) return;
  // The fences keep a reader from finding the same even edition around half-written figures.
  page->edition.store(++edition_, kAnyOrder);
  std::atomic_thread_fence(std::memory_order_release);
  page->figures = figures_;
  page->edition.store(++edition_, std::memory_order_release);
  page->magic.store(StatusPage::kMagic, std::memory_order_release);
}

void StatusBoard::note_status(const gcx::Status& status) {
  figures_.limit_bytes = status.soft_limit == SIZE_MAX ? 0 : status.soft_limit;
  figures_.min_growth = status.min_growth;
  figures_.pause_goal = status.pause_goal.count();
  put_text(figures_.mode, name_of(status.mode));
  put_text(figures_.tracker, status.is_tracking ? status.tracker : nullptr);
  note_heap(status.heap_bytes);
  publish();
}

void StatusBoard::note_pause(Duration length) {
  figures_.recent_pauses_us[figures_.pauses++ % figures_.recent_pauses_us.size()] =
      std::min<uint64_t>(length.count() / 1000, UINT32_MAX);
  figures_.paused += length.count();
  figures_.longest_pause = std::max<uint64_t>(figures_.longest_pause, length.count());
  publish();
}

void StatusBoard::note_cycle(const gcx::CycleReport& report, const gcx::Status& status) {
  const bool is_minor = report.kind == gcx::CycleKind::kMinor;
  ++figures_.collections;
  ++(is_minor ? figures_.minor_collections : figures_.full_collections);
  figures_.allocated_bytes += report.growth;
  figures_.surviving_bytes = status.surviving_bytes;
  if (!is_minor) figures_.live_bytes = status.surviving_bytes;
  note_growth(0);
  note_status(status);
}

void StatusBoard::note_heap(size_t bytes) const {
  if (StatusPage* page = page_) page->heap_bytes.store(bytes, kAnyOrder);
}

void StatusBoard::note_stall(Duration length) {
  const uint64_t total = stalled_.fetch_add(length.count(), kAnyOrder) + length.count();
  if (StatusPage* page = page_) page->stalled.store(total, kAnyOrder);
}

void StatusBoard::answer(FunctionRef<const char*(std::string_view)> apply) {
  StatusPage& page = *page_;
  // Acquire: pairs with the client, or the settings could be those from before.
  const uint32_t request = page.asked.load(std::memory_order_acquire);
  if (seen_request_.exchange(request) == request) return;
  request_ = page.settings;
  // If a client is adding to them, it asks again when it has done so.
  if (request_.checksum != request_.sum()) return;
  put_text(page.refusal, apply(format::text_of(request_.text)));
  page.answered.store(request, std::memory_order_release);
}

void StatusBoard::close() {
  if (const StatusPage* page = page_.exchange(nullptr)) detach(page);
}

void StatusBoard::forget() {
  page_ = nullptr;
  seen_request_ = 0;
  stalled_ = 0;
  figures_ = {};
}

}  // namespace dgcx::record
