#pragma once

#define DGCX_ANCHOR_SYMBOL "dgcx_anchor"
#define DGCX_ANCHOR_SECTION ".dgcx_anchor"
