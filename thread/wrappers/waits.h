#pragma once

namespace dgcx::thread {

// Makes a blocking region of each wait that leads straight to libc.
void choose_waits();

}  // namespace dgcx::thread
