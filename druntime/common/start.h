// How every front end starts the collector.
#pragma once

#include "gcx/host.h"
#include "record/type_table.h"

namespace dgcx::druntime {

// With its records, and with its code kept from being unloaded. Threads may race to do that. False,
// with a message, if there is no room for a heap.
bool start_collector(gcx::Host& host, record::TypeNamer* namer = nullptr);

// For a front end that has taken the stock collector's place in the link.
void warn_if_stock_is_asked_for();

}  // namespace dgcx::druntime
