/* Where fair share and the quotas stand. */
#pragma once

#include "ui/fairness/live-table.h"

extern const HelmLiveTableKind helm_share_table;
extern const HelmLiveTableKind helm_quota_table;
