/* Names the likely causes of a job's slowness. It is a pure function of what was recorded. */
#pragma once

#include "common/diagnosis.h"
#include "common/table.h"

typedef struct
{
  HelmHostEvidence *host;
  HelmTable *ranks; /* of HelmRankEvidence */
} HelmCasePart;

/* What the network map knows of the worst link between the job's hosts. */
typedef struct
{
  const char *from; /* NULL if it knows none */
  const char *to;
  gboolean slow;
  double latency_us;
  double bytes_per_s;
  double usual_latency_us;
  double usual_bytes_per_s;
} HelmCaseLink;

typedef struct
{
  const HelmCasePart *parts; /* those that have reported; the lead first */
  guint n_parts;
  guint n_hosts;
  double elapsed_s;
  gboolean succeeded;
  double usual_speed; /* of the grid's hosts; 0 if it is not known */
  HelmCaseLink link;
} HelmCase;

typedef struct
{
  gboolean judged;     /* there was enough to go by */
  gboolean partial;    /* some cause could not be looked for; a remark says which */
  GPtrArray *findings; /* HelmFinding, the costliest first */
  GPtrArray *remarks;  /* sentences */
  GArray *times;       /* HelmRankTime, by rank; they borrow from the case */
} HelmDiagnosis;

HelmDiagnosis *helm_diagnose (const HelmCase *facts);
void helm_diagnosis_free (HelmDiagnosis *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmDiagnosis, helm_diagnosis_free)
