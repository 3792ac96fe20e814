#include "common/diagnosis.h"
#include "common/text.h"

HELM_DEFINE_RECORD (HelmRankEvidence, helm_rank_evidence, HELM_RANK_EVIDENCE_FIELDS)
HELM_DEFINE_RECORD (HelmHostEvidence, helm_host_evidence, HELM_HOST_EVIDENCE_FIELDS)
HELM_DEFINE_RECORD (HelmFinding, helm_finding, HELM_FINDING_FIELDS)
HELM_DEFINE_RECORD (HelmRankTime, helm_rank_time, HELM_RANK_TIME_FIELDS)
HELM_DEFINE_RECORD (HelmRemark, helm_remark, HELM_REMARK_FIELDS)

gboolean
helm_finding_is_about_link (const HelmFinding *self)
{
  return (g_str_equal (self->cause, "link") || g_str_equal (self->cause, "mpi-connection")) &&
         strchr (helm_or_empty (self->hosts), ',');
}
