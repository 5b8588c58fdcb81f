#include "cli/status/reading.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/math.h"
#include "cli/show/figures.h"
#include "cli/show/printable.h"
#include "cli/show/table.h"

namespace dgcx::cli {
namespace {

using record::format::text_of;

constexpr std::array<size_t, 3> kPercents{50, 90, 99};

std::string show_live(const Reading& reading) {
  const std::optional<uint64_t> live = reading.live_bytes();
  return live ? show_bytes(*live) : "unknown";
}

std::string describe_pauses(const Reading& reading) {
  const record::format::Figures& figures = reading.page.figures;
  if (figures.pauses == 0) return "none";
  std::string text = show_count(figures.pauses) + ", the longest " +
                     show_time(figures.longest_pause / 1e3) + "; lately";
  for (const size_t percent : kPercents)
    text += " " + std::to_string(percent) + "% " +
            show_time(reading.pause_percentile(percent).value_or(0)) + ",";
  text.pop_back();
  return text;
}

// A string of JSON is a label's value too, once it has no control character.
std::string as_label(std::string_view text) {
  return nlohmann::json(printable(text))
      .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

class Exposition {
 public:
  explicit Exposition(std::span<const Reading> readings) : readings_(readings) {}

  void begin(const std::string& name, const char* type, const char* help) {
    text_ += "# HELP dgcx_" + name + " " + help + "\n# TYPE dgcx_" + name + " " + type + "\n";
  }

  void sample(const std::string& name, const Reading& reading, std::optional<double> value,
              const std::string& labels = "") {
    if (!value) return;
    text_ += "dgcx_" + name + "{pid=\"" + std::to_string(reading.page.process) +
             "\",program=" + as_label(reading.process.name) + labels + "} " +
             nlohmann::json(*value).dump() + "\n";
  }

  template <typename Value>
  void metric(const std::string& name, const char* help, Value value) {
    begin(name, name.ends_with("_total") ? "counter" : "gauge", help);
    for (const Reading& reading : readings_) sample(name, reading, std::invoke(value, reading));
  }

  const std::string& text() const { return text_; }

 private:
  std::span<const Reading> readings_;
  std::string text_;
};

}  // namespace

std::optional<uint64_t> Reading::live_bytes() const {
  return page.figures.full_collections == 0 ? std::nullopt : std::optional(page.figures.live_bytes);
}

double Reading::collector_share() const {
  return process.cpu_seconds == 0 ? 0 : std::min(collector_seconds() / process.cpu_seconds, 1.0);
}

std::optional<double> Reading::pause_percentile(size_t percent) const {
  auto recent = page.figures.recent_pauses_us;
  const size_t count = std::min<uint64_t>(page.figures.pauses, recent.size());
  if (count == 0) return {};
  std::sort(recent.begin(), recent.begin() + count);
  return recent[divide_up(count * percent, 100) - 1];
}

std::string describe_one(const Reading& reading) {
  const record::format::Figures& figures = reading.page.figures;
  const std::string tracker(text_of(figures.tracker));
  const std::vector<Row> rows{
      {"Heap",
       show_bytes(reading.heap_bytes()) + ", with " + show_bytes(reading.used_bytes()) + " in use"},
      {"Live data",
       show_live(reading) + (reading.live_bytes() ? " at the last full collection"
                                                  : " until the first full collection")},
      {"Resident", show_bytes(reading.process.resident_bytes)},
      {"Limit", figures.limit_bytes == 0 ? "none" : show_bytes(figures.limit_bytes)},
      {"Mode",
       std::string(text_of(figures.mode)) +
           (tracker.empty() ? ", not tracking writes" : ", tracked by " + tracker) +
           "; min_growth " + show_bytes(figures.min_growth) +
           (figures.pause_goal == 0 ? "" : "; max_pause " + show_time(figures.pause_goal / 1e3))},
      {"Allocation", show_bytes(reading.allocation_rate) + " a second; " +
                         show_bytes(reading.allocated_bytes()) + " in all"},
      {"Collections", show_count(figures.full_collections) + " full, " +
                          show_count(figures.minor_collections) + " minor"},
      {"Share of CPU", show_share(reading.collector_share(), 1) + " since the start"},
      {"Pauses", describe_pauses(reading)}};
  return printable(reading.process.name) + " (process " + std::to_string(reading.page.process) +
         ") has run for " + show_time(reading.process.age_seconds * 1e6) + " " +
         printable(text_of(figures.host)) + "\n" + show_table(rows, "ll");
}

std::string describe_all(std::span<const Reading> readings) {
  if (readings.empty()) return "No process of this user's runs on dgcx.\n";
  std::vector<Row> rows{
      {"Process", "Live", "Heap", "Resident", "CPU share", "Longest pause", "Program"}};
  for (const Reading& reading : readings) {
    rows.push_back({std::to_string(reading.page.process), show_live(reading),
                    show_bytes(reading.heap_bytes()), show_bytes(reading.process.resident_bytes),
                    show_share(reading.collector_share(), 1),
                    show_time(reading.page.figures.longest_pause / 1e3), reading.process.name});
  }
  return show_table(rows, "rrrrrrn");
}

std::string as_json(const Reading& reading) {
  using Json = nlohmann::ordered_json;
  const record::format::Figures& figures = reading.page.figures;
  const auto or_null = [](const auto& value) { return value ? Json(*value) : Json(); };
  const auto unless_zero = [](uint64_t value) { return value != 0 ? Json(value) : Json(); };
  Json pauses{{"count", figures.pauses},
              {"total_us", figures.paused / 1000},
              {"longest_us", figures.longest_pause / 1000}};
  for (const size_t percent : kPercents)
    pauses["p" + std::to_string(percent) + "_us"] = or_null(reading.pause_percentile(percent));
  const std::string_view tracker = text_of(figures.tracker);
  return Json{{"pid", reading.page.process},
              {"program", reading.process.name},
              {"host", text_of(figures.host)},
              {"age_seconds", reading.process.age_seconds},
              {"heap_bytes", reading.heap_bytes()},
              {"used_bytes", reading.used_bytes()},
              {"live_bytes", or_null(reading.live_bytes())},
              {"resident_bytes", reading.process.resident_bytes},
              {"limit_bytes", unless_zero(figures.limit_bytes)},
              {"mode", text_of(figures.mode)},
              {"tracker", tracker.empty() ? Json() : Json(tracker)},
              {"min_growth_bytes", figures.min_growth},
              {"max_pause_us", unless_zero(figures.pause_goal / 1000)},
              {"allocated_bytes", reading.allocated_bytes()},
              {"allocation_bytes_per_second", reading.allocation_rate},
              {"full_collections", figures.full_collections},
              {"minor_collections", figures.minor_collections},
              {"cpu_share", reading.collector_share()},
              {"pauses", pauses}}
      .dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string for_prometheus(std::span<const Reading> readings) {
  Exposition out(readings);
  out.begin("info", "gauge", "The mode, and the tracker while writes are tracked.");
  for (const Reading& reading : readings) {
    out.sample("info", reading, 1,
               ",mode=" + as_label(text_of(reading.page.figures.mode)) +
                   ",tracker=" + as_label(text_of(reading.page.figures.tracker)));
  }
  out.metric("heap_bytes", "Taken from the system for blocks.", &Reading::heap_bytes);
  out.metric("used_bytes", "Live at the last collection, or allocated since.",
             &Reading::used_bytes);
  out.metric("live_bytes", "Live at the last full collection.", &Reading::live_bytes);
  out.metric("resident_bytes", "The whole process's resident size.",
             [](const Reading& reading) { return reading.process.resident_bytes; });
  out.metric("limit_bytes", "The soft limit on that, if there is one.", [](const Reading& reading) {
    const uint64_t limit = reading.page.figures.limit_bytes;
    return limit == 0 ? std::nullopt : std::optional(limit);
  });
  out.metric("allocated_bytes_total", "Allocated, less what was freed explicitly.",
             &Reading::allocated_bytes);
  out.metric("collector_cpu_seconds_total", "Spent on collections, by all threads.",
             &Reading::collector_seconds);
  out.metric("process_cpu_seconds_total", "Spent by the whole process.",
             [](const Reading& reading) { return reading.process.cpu_seconds; });
  out.begin("collections_total", "counter", "Collections that have ended.");
  for (const Reading& reading : readings) {
    out.sample("collections_total", reading, reading.page.figures.full_collections,
               ",kind=\"full\"");
    out.sample("collections_total", reading, reading.page.figures.minor_collections,
               ",kind=\"minor\"");
  }
  out.begin("pause_seconds", "summary", "Pauses of all threads. Quantiles are of the last 256.");
  for (const Reading& reading : readings) {
    for (const size_t percent : kPercents) {
      if (const std::optional<double> pause = reading.pause_percentile(percent))
        out.sample("pause_seconds", reading, *pause / 1e6,
                   ",quantile=\"" + nlohmann::json(percent / 100.0).dump() + "\"");
    }
    out.sample("pause_seconds_sum", reading, reading.page.figures.paused / 1e9);
    out.sample("pause_seconds_count", reading, reading.page.figures.pauses);
  }
  return out.text();
}

}  // namespace dgcx::cli
