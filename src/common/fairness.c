#include "common/fairness.h"

HELM_DEFINE_RECORD (HelmQuotaRow, helm_quota_row, HELM_QUOTA_ROW_FIELDS)
HELM_DEFINE_RECORD (HelmShareRow, helm_share_row, HELM_SHARE_ROW_FIELDS)
