// The library is C++ without exceptions, because one C++ cleanup would need libstdc++. A D
// exception or a thread cancellation that unwinds through it therefore skips every destructor.
// The few cleanups that must run regardless go through this C helper, which needs only libgcc.
#pragma once

extern "C" void dgcx_call_with_cleanup(void (*body)(void*), void (*cleanup)(void*), void* context);

namespace dgcx {

// Calls body(), then cleanup(), even if body() unwinds.
template <typename Body, typename Cleanup>
void with_cleanup(Body body, Cleanup cleanup) {
  struct Both {
    Body& body;
    Cleanup& cleanup;
  } both{body, cleanup};
  dgcx_call_with_cleanup([](void* context) { static_cast<Both*>(context)->body(); },
                         [](void* context) { static_cast<Both*>(context)->cleanup(); }, &both);
}

}  // namespace dgcx
