#include "config.h"

#include "backend/hosts/check/findings.h"
#include "common/quantity.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define SKEW_WARNING_MS 2000
#define SKEW_FAILURE_MS 300000 /* where Kerberos gives up */
#define LITTLE_SCRATCH_BYTES (1 << 30)

HelmCheck *
helm_finding_new (HelmCheckResult result, const char *format, ...)
{
  HelmCheck *check = helm_check_new ();
  va_list args;

  va_start (args, format);
  check->result = result;
  check->message = g_strdup_vprintf (format, args);
  va_end (args);
  return check;
}

static char *
list_missing_groups (GVariant *inspection, const HelmIdentity *master)
{
  g_auto (GStrv) groups = helm_dict_dup_texts (inspection, "groups");
  GString *missing = g_string_new (NULL);

  for (const char *const *group = helm_strv (master->groups); *group; group++)
    if (!g_strv_contains (helm_strv (groups), *group))
      g_string_append_printf (missing, "%s%s", missing->len ? ", " : "", *group);
  return g_string_free (missing, FALSE);
}

HelmCheck *
helm_judge_user (GVariant *inspection, const HelmIdentity *master)
{
  const char *user = helm_or_empty (helm_dict_get_text (inspection, "user"));
  gint64 uid = helm_dict_get_int (inspection, "uid");
  g_autofree char *missing = list_missing_groups (inspection, master);

  if (uid != master->uid || !g_str_equal (user, master->user))
    return helm_finding_new (
        HELM_CHECK_WARNING,
        _ ("Jobs run as %s (uid %ld) here but as %s (uid %ld) on the master’s host, so shared files may be closed to them."),
        user, (long) uid, master->user, (long) master->uid);
  if (*missing)
    return helm_finding_new (HELM_CHECK_WARNING,
                             _ ("%s lacks these groups here, so their files are closed to jobs: %s."), user,
                             missing);
  return helm_finding_new (
      HELM_CHECK_PASSED,
      _ ("Jobs run as %s (uid %ld), with all of the groups that it has on the master’s host."), user,
      (long) uid);
}

HelmCheck *
helm_judge_home (GVariant *inspection)
{
  g_autofree char *home = helm_printable (helm_dict_get_string (inspection, "home"));

  if (helm_dict_get_bool (inspection, "home_shared"))
    return helm_finding_new (HELM_CHECK_PASSED, _ ("The home folder %s is shared with the master’s host."),
                             home);
  return helm_finding_new (
      HELM_CHECK_WARNING,
      _ ("The home folder %s is not shared with the master’s host, so jobs here do not see the files there."),
      home);
}

HelmCheck *
helm_judge_clock (GVariant *inspection, gint64 asked_ms, gint64 answered_ms)
{
  double time_ms = (double) helm_dict_get_int (inspection, "time_ms");
  /* The host read its clock somewhere between the two, so only what lies outside is certain. */
  double skew_ms = time_ms - CLAMP (time_ms, (double) asked_ms, (double) answered_ms);

  if (fabs (skew_ms) < SKEW_WARNING_MS)
    return helm_finding_new (HELM_CHECK_PASSED, _ ("The clock agrees with the master’s."));
  return helm_finding_new (
      fabs (skew_ms) < SKEW_FAILURE_MS ? HELM_CHECK_WARNING : HELM_CHECK_FAILED,
      skew_ms > 0
          ? _ ("The clock is %.0f s ahead of the master’s, which misleads make and the like: turn on NTP.")
          : _ ("The clock is %.0f s behind the master’s, which misleads make and the like: turn on NTP."),
      fabs (skew_ms) / 1000);
}

HelmCheck *
helm_judge_open_mpi (const char *version, const char *usual)
{
  if (!version)
    return helm_finding_new (HELM_CHECK_WARNING,
                             _ ("Open MPI is not on the login’s PATH, so MPI jobs do not run here."));
  if (g_strcmp0 (version, usual) != 0)
    return helm_finding_new (HELM_CHECK_WARNING,
                             _ ("Open MPI is %s here but %s on most hosts, and one job cannot use both."),
                             version, helm_or_empty (usual));
  return helm_finding_new (HELM_CHECK_PASSED, _ ("Open MPI is %s."), version);
}

HelmCheck *
helm_judge_scratch (double free_bytes)
{
  g_autofree char *size = helm_format_memory (free_bytes);

  if (isnan (free_bytes))
    return helm_finding_new (HELM_CHECK_PASSED, _ ("Scratch space is writable."));
  if (free_bytes < LITTLE_SCRATCH_BYTES)
    return helm_finding_new (HELM_CHECK_WARNING,
                             _ ("Scratch space has only %s free: make room, or set the queue’s tmpdir."),
                             size);
  return helm_finding_new (HELM_CHECK_PASSED, _ ("Scratch space is writable and has %s free."), size);
}
