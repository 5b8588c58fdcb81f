// What a log comes to. The text and the page both show this.
#pragma once

#include "cli/log/log.h"
#include "cli/show/table.h"

namespace dgcx::cli {

struct Summary {
  std::string title;
  std::vector<Row> facts;        // A label and a value.
  std::vector<Row> percentiles;  // With a heading, unless there are none.
  std::vector<Row> worst;        // Likewise.
  std::vector<std::string> advice;
};

Summary summarize(const Log& log);
std::string as_text(const Summary& summary);
// The same figures as numbers.
std::string as_json(const Log& log, const Summary& summary);

}  // namespace dgcx::cli
