#include <nlohmann/json.hpp>

#include "cli/log/summary.h"
#include "cli/log/totals.h"

namespace dgcx::cli {
namespace {

using Json = nlohmann::ordered_json;

Json json_of_percentiles(const std::vector<uint64_t>& sorted) {
  const auto at = [&](size_t percent) {
    return sorted.empty() ? Json() : Json(percentile(sorted, percent));
  };
  return {{"count", sorted.size()},
          {"p50_us", at(50)},
          {"p90_us", at(90)},
          {"p99_us", at(99)},
          {"longest_us", at(100)}};
}

Json json_of_trend(const std::optional<Totals::Trend>& trend) {
  return trend ? Json(trend->is_steady() ? 0 : trend->bytes_per_second) : Json();
}

}  // namespace

std::string as_json(const Log& log, const Summary& summary) {
  const Totals totals(log);
  const auto unless_zero = [](uint64_t value) { return value != 0 ? Json(value) : Json(); };
  const auto unless_empty = [](const std::string& text) {
    return text.empty() ? Json() : Json(text);
  };
  Json worst = Json::array();
  for (const Totals::Stop& stop : totals.worst) {
    worst.push_back(
        {{"start_us", stop.start},
         {"unix_ms",
          log.origin.unix_ms == 0 ? Json() : Json(log.origin.unix_ms + stop.start / 1000)},
         {"length_us", stop.length},
         {"what", stop.what}});
  }
  Json misses = Json::object();
  for (const auto& [reason, pauses] : totals.misses) misses[reason] = pauses.size();
  const Json document{
      {"program", log.origin.program},
      {"pid", unless_zero(log.origin.pid)},
      {"host", log.origin.host},
      {"length_us", log.length},
      {"starts_midway", log.starts_midway},
      {"has_exit", log.has_exit},
      {"mode", unless_empty(log.mode)},
      {"tracker", unless_empty(log.tracker)},
      {"collections", totals.count_by(&LoggedCollection::kind)},
      {"causes", totals.count_by(&LoggedCollection::cause)},
      {"stalled_us", totals.stalled},
      {"share_of_time", log.length == 0 ? 0 : totals.stalled / log.length},
      {"phases_us",
       {{"marking", totals.mark},
        {"stopping", totals.stop},
        {"finding_writes", totals.find_writes},
        {"assisting", totals.assist},
        {"destructors", totals.finalize},
        {"sweeping", totals.sweep}}},
      {"peak_heap_bytes", totals.peak_heap_bytes},
      {"peak_resident_bytes", unless_zero(totals.peak_resident_bytes)},
      {"live_bytes", totals.live_bytes ? Json(*totals.live_bytes) : Json()},
      {"live_trend_bytes_per_second", json_of_trend(totals.trend)},
      {"outside_trend_bytes_per_second", json_of_trend(totals.outside_trend)},
      {"max_pause_us", unless_zero(log.pause_goal)},
      {"missed_pauses", misses},
      {"pauses", json_of_percentiles(totals.pauses)},
      {"stalls", json_of_percentiles(totals.stalls)},
      {"worst", worst},
      {"tools", {{"stops", totals.tool_stops}, {"paused_us", totals.paused_for_tools}}},
      {"advice", summary.advice}};
  return document.dump(2, ' ', false, Json::error_handler_t::replace);
}

}  // namespace dgcx::cli
