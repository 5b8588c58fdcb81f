// What happens when dgcx should serve a D runtime, and cannot.
#pragma once

namespace dgcx::druntime {

// While this is set, a refusal ends the process.
void require_adoption(bool required);
bool is_adoption_required();

// Says that dgcx will not be in use, and why.
void refuse(const char* reason, const char* detail = "");

}  // namespace dgcx::druntime
