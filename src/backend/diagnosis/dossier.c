#include "backend/diagnosis/dossier.h"
#include "backend/store/runs.h"
#include "common/text.h"

double
helm_host_get_speed (const HelmHost *host)
{
  HelmHostRow row = { 0 };

  if (host)
    helm_scheduler_describe_host (host->grid->scheduler, host->name, &row);
  return row.speed;
}

static GVariant *
dup_observations (const HelmPart *part)
{
  g_autoptr (GVariant) sent = NULL;

  if (!part->usage || !part->usage->evidence)
    return NULL;
  sent = g_variant_ref_sink (g_variant_new_from_bytes (G_VARIANT_TYPE_VARDICT, part->usage->evidence, FALSE));
  return g_variant_is_normal_form (sent) ? g_steal_pointer (&sent) : NULL;
}

HelmHostEvidence *
helm_part_dup_evidence (const HelmPart *part)
{
  g_autoptr (GVariant) sent = dup_observations (part);

  return sent ? helm_host_evidence_unpack (sent, NULL) : NULL;
}

/* The host of the job's that has @address, or NULL. */
static const char *
name_peer (HelmGrid *grid, const HelmAttempt *attempt, const char *address)
{
  g_autofree char *prefix = g_strconcat (address, "/", NULL);

  for (guint i = 0; address && i < helm_attempt_count_parts (attempt); i++)
    {
      const HelmHost *host = helm_hosts_find_for_part (grid, attempt, i);

      if (!host || !host->facts)
        continue;
      for (const char *const *own = helm_strv (host->facts->addresses); *own; own++)
        if (g_str_has_prefix (*own, prefix))
          return host->name;
    }
  return NULL;
}

static GVariant *
pack_part (HelmGrid *grid, const HelmAttempt *attempt, guint part, GVariant *sent)
{
  const HelmShare *share = helm_attempt_get_share (attempt, part);
  const char *peer = name_peer (grid, attempt, helm_dict_get_text (sent, "backlog_peer"));
  g_auto (GVariantDict) dict = G_VARIANT_DICT_INIT (sent);

  g_variant_dict_insert_value (&dict, "host", helm_variant_new_text (share->host));
  g_variant_dict_insert (&dict, "slots", "x", share->slots);
  g_variant_dict_insert (&dict, "speed", "d",
                         helm_host_get_speed (helm_hosts_find_for_part (grid, attempt, part)));
  g_variant_dict_insert (&dict, "backlog_peer", "s", helm_or_empty (peer));
  return g_variant_dict_end (&dict);
}

GVariant *
helm_dossier_pack (HelmGrid *grid, const HelmAttempt *attempt)
{
  const HelmReport *lead = attempt->parts[0].usage;
  GVariantBuilder parts = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));

  if (!lead || (!lead->evidence && helm_attempt_count_parts (attempt) == 1))
    return NULL;
  for (guint i = 0; i < helm_attempt_count_parts (attempt); i++)
    {
      g_autoptr (GVariant) sent = dup_observations (&attempt->parts[i]);

      if (i == 0 && !sent)
        break;
      if (sent)
        g_variant_builder_add_value (&parts, pack_part (grid, attempt, i, sent));
    }
  return helm_dict_new ("attempt", g_variant_new_int64 (attempt->number), "parts",
                        g_variant_builder_end (&parts), "output",
                        helm_report_pack (&(HelmReport){ .stdout_from = lead->stdout_from,
                                                         .stdout_to = lead->stdout_to,
                                                         .stderr_from = lead->stderr_from,
                                                         .stderr_to = lead->stderr_to }),
                        NULL);
}

void
helm_dossier_save (HelmGrid *grid, const HelmAttempt *attempt)
{
  GVariant *dossier = helm_dossier_pack (grid, attempt);

  if (dossier)
    helm_store_put_evidence (grid->store, attempt->job->id, helm_job_get_task (attempt->job, attempt->index),
                             dossier);
}
