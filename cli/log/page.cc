#include "cli/log/page.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>

#include "cli/show/figures.h"
#include "cli/show/printable.h"
#include "cli/show/table.h"

namespace dgcx::cli {
namespace {

constexpr char kStyle[] = R"(
:root { color-scheme: light dark; --blue: #1f6fb5; --orange: #d9730d; --green: #2e8b57; --line: #8884 }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 960px; margin: 1.5em auto; padding: 0 1em }
h1 { font-size: 1.5em; margin: 0 0 .5em; overflow-wrap: anywhere }
h2 { font-size: 1.1em; margin: 1em 0 0 }
table { border-collapse: collapse; margin: .6em 0 }
th, td { padding: .1em 1.2em .1em 0; text-align: left; vertical-align: top }
.figures td, .figures th + th { text-align: right; font-variant-numeric: tabular-nums }
.advice { border-left: 4px solid var(--orange); padding: .3em .8em; margin: .6em 0; background: #d9730d18 }
code { white-space: nowrap }
svg { width: 100%; height: auto; font-size: 12px }
text { fill: currentColor }
.grid { stroke: var(--line) }
.key { font-size: 13px; font-weight: normal; margin-left: 1em; white-space: nowrap }
.key::before { content: "\25a0\00a0"; color: var(--colour) }
.heap { --colour: #8886 } .used, .full { --colour: var(--blue) } .minor { --colour: var(--green) }
.after, .concurrent { --colour: var(--orange) }
polygon, rect { fill: var(--colour, gray) }
polyline { fill: none; stroke: var(--colour); stroke-linejoin: round }
polyline.after { stroke-width: 2.5 }
)";

std::string escaped(std::string_view text) {
  std::string html;
  for (const char byte : printable(text)) {
    const bool is_special = std::string_view("<>&\"'").find(byte) != std::string_view::npos;
    html += is_special ? "&#" + std::to_string(byte) + ";" : std::string(1, byte);
  }
  return html;
}

// What stands between backticks is code.
std::string with_code(std::string_view text) {
  std::string html;
  bool is_code = false;
  for (const char byte : escaped(text)) {
    if (byte == '`') is_code = !is_code;
    html += byte != '`' ? std::string(1, byte) : is_code ? "<code>" : "</code>";
  }
  return is_code ? html + "</code>" : html;
}

// The step between about four ticks up to `top`. Sizes get powers of two, and times 1, 2 or 5.
double size_step(double top) { return std::exp2(std::ceil(std::log2(std::max(top, 5.0) / 5))); }

double time_step(double top) {
  const double rough = std::max(top, 5.0) / 5;
  const double power = std::pow(10, std::floor(std::log10(rough)));
  return power * (rough <= power ? 1 : rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10);
}

// A figure over the time of the run.
class Chart {
 public:
  Chart(const char* label, double length, double top, double step, std::string (*show)(double))
      : length_(std::max(length, 1.0)), top_(std::max(std::ceil(top / step), 1.0) * step) {
    svg_ << std::fixed;
    svg_.precision(1);
    svg_ << "<svg role='img' aria-label='" << label << "' viewBox='0 0 960 " << kBottom + 22
         << "'>";
    for (int tick = 0; tick * step <= top_; ++tick) {
      svg_ << "<path class='grid' d='M" << kLeft << " " << y(tick * step) << "H" << kRight << "'/>";
      text(kLeft - 6, y(tick * step) + 4, "end", tick == 0 ? "0" : show(tick * step));
    }
    for (int tick = 0; tick * time_step(length_) <= length_; ++tick)
      text(x(tick * time_step(length_)), kBottom + 17, "middle",
           tick == 0 ? "0" : show_time(tick * time_step(length_)));
  }

  // A long log has many collections for each column of pixels.
  int column_of(double time) const { return static_cast<int>(x(time)); }

  using Points = std::vector<std::pair<double, double>>;
  void draw(const char* shape, const char* style, const Points& points) {
    svg_ << "<" << shape << " class='" << style << "' points='";
    for (const auto& [time, value] : points) svg_ << x(time) << "," << y(value) << " ";
    svg_ << "'/>";
  }

  void bar(double time, double value, const std::string& style, const std::string& title) {
    const double height = std::max(kBottom - y(value), 1.0);
    svg_ << "<rect class='" << escaped(style) << "' x='" << x(time) - 1.5 << "' y='"
         << kBottom - height << "' width='3' height='" << height << "'><title>" << escaped(title)
         << "</title></rect>";
  }

  std::string finish() const { return svg_.str() + "</svg>\n"; }

 private:
  static constexpr double kLeft = 70, kRight = 930, kTop = 12, kBottom = 170;

  double x(double time) const { return kLeft + (kRight - kLeft) * std::min(time / length_, 1.0); }
  double y(double value) const { return kBottom - (kBottom - kTop) * std::min(value / top_, 1.0); }

  void text(double x, double y, const char* anchor, const std::string& content) {
    svg_ << "<text x='" << x << "' y='" << y << "' text-anchor='" << anchor << "'>" << content
         << "</text>";
  }

  double length_;
  double top_;
  std::ostringstream svg_;
};

// Of each column's collections, the one with the greatest `figure`.
std::map<int, const LoggedCollection*> thinned(const Log& log, const Chart& chart,
                                               uint64_t LoggedCollection::*figure) {
  std::map<int, const LoggedCollection*> columns;
  for (const LoggedCollection& collection : log.collections) {
    if (collection.cause == "shutdown") continue;
    const LoggedCollection*& kept = columns[chart.column_of(collection.end)];
    if (kept == nullptr || collection.*figure > kept->*figure) kept = &collection;
  }
  return columns;
}

double greatest(const Log& log, uint64_t LoggedCollection::*figure) {
  uint64_t most = 0;
  for (const LoggedCollection& collection : log.collections) {
    if (collection.cause != "shutdown") most = std::max(most, collection.*figure);
  }
  return most;
}

std::string heap_chart(const Log& log) {
  const double top = std::max(greatest(log, &LoggedCollection::heap_bytes),
                              greatest(log, &LoggedCollection::before_bytes));
  Chart chart("Heap size over time", log.length, top, size_step(top), show_bytes);
  Chart::Points heap{{0, 0}};
  Chart::Points used{{0, 0}};
  Chart::Points after;
  for (const auto& [column, collection] : thinned(log, chart, &LoggedCollection::before_bytes)) {
    heap.emplace_back(collection->end, collection->heap_bytes);
    used.emplace_back(collection->end, collection->before_bytes);
    used.emplace_back(collection->end, collection->after_bytes);
    after.push_back(used.back());
  }
  heap.emplace_back(heap.back().first, 0);
  chart.draw("polygon", "heap", heap);
  chart.draw("polyline", "used", used);
  chart.draw("polyline", "after", after);
  return chart.finish();
}

std::string stall_chart(const Log& log) {
  const double top = greatest(log, &LoggedCollection::stall);
  Chart chart("Pauses over time", log.length, top, time_step(top), show_time);
  for (const auto& [column, collection] : thinned(log, chart, &LoggedCollection::stall)) {
    chart.bar(collection->end, collection->stall, collection->kind,
              show_time(collection->stall) + " at " + show_time(collection->end) + ": " +
                  collection->kind + ", " + collection->cause + ", " +
                  show_bytes(collection->before_bytes) + " to " +
                  show_bytes(collection->after_bytes));
  }
  return chart.finish();
}

void write_table(const std::vector<Row>& rows, bool has_figures, OutputFile& out) {
  out << (has_figures ? "<table class='figures'>" : "<table>");
  for (const Row& row : rows) {
    out << "<tr>";
    for (const std::string& cell : row) {
      const bool is_heading = &cell == &row.front() || (has_figures && &row == &rows.front());
      out << (is_heading ? "<th>" : "<td>") << escaped(cell);
    }
    out << "\n";
  }
  out << "</table>\n";
}

}  // namespace

void write_page(const Log& log, const Summary& summary, OutputFile& out) {
  out << "<!DOCTYPE html>\n<html lang='en'><meta charset='utf-8'>\n"
      << "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
      << "<title>dgcx: " << escaped(summary.title) << "</title>\n<style>" << kStyle << "</style>\n"
      << "<h1>" << escaped(summary.title) << "</h1>\n";
  write_table(summary.facts, false, out);
  for (const std::string& advice : summary.advice)
    out << "<p class='advice'>" << with_code(advice) << "</p>\n";
  if (!summary.percentiles.empty()) {
    out << "<h2>Heap<span class='key heap'>taken from the system</span> <span class='key used'>in "
           "use</span> "
        << "<span class='key after'>after a collection</span></h2>\n"
        << heap_chart(log)
        << "<h2>Pauses, as the program saw them<span class='key full'>full</span> <span class='key "
           "minor'>minor</span> "
        << "<span class='key concurrent'>concurrent</span></h2>\n"
        << stall_chart(log);
    write_table(summary.percentiles, true, out);
    write_table(summary.worst, false, out);
  }
  out << "</html>\n";
}

}  // namespace dgcx::cli
