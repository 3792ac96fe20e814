#include "config.h"

#include "backend/network/fits.h"
#include "backend/network/mpi-output.h"
#include "backend/network/results.h"

#include <glib/gi18n-lib.h>

/* Two pairs that share a link equally get a half each. */
#define SHARED_BELOW 0.75
/* A message that fits into one packet on any network. */
#define ONE_PACKET_BYTES 1024
#define LARGEST_PACKET_BYTES 9000

#define POINT(points, i) g_array_index (points, HelmPoint, i)

static gboolean
is_complete (const HelmTrialResult *result)
{
  return strstr (result->output, "\ndone\n") != NULL;
}

static char *
explain_failure (const HelmTrialResult *result, const GArray *points)
{
  double passed = points->len > 0 ? POINT (points, points->len - 1).x : 0;
  g_autoptr (HelmMpiFault) fault = helm_mpi_find_fault (result->output, strlen (result->output));
  g_autofree char *quote = helm_mpi_quote (result->output);

  if (fault)
    return g_strdup_printf (_ ("Open MPI said: %s"), fault->quote);
  if (result->silent_s > 0 && passed >= ONE_PACKET_BYTES && passed < LARGEST_PACKET_BYTES)
    return g_strdup_printf (
        _ ("Messages of %d bytes passed, and larger ones did not: check that both hosts and all between them have the same MTU."),
        (int) passed);
  if (result->silent_s > 0)
    return g_strdup_printf (
        _ ("Nothing came through for %d s: look for a firewall, a missing route or unequal MTUs."),
        (int) result->silent_s);
  if (quote && points->len == 0)
    return g_strdup_printf (_ ("The trial did not start: %s"), quote);
  return g_strdup (_ ("The trial broke off."));
}

static char *
format_points (const GArray *points)
{
  GString *text = g_string_new (NULL);
  char seconds[G_ASCII_DTOSTR_BUF_SIZE];

  for (guint i = 0; i < points->len; i++)
    g_string_append_printf (text, "point %" G_GINT64_FORMAT " %s\n", (gint64) POINT (points, i).x,
                            g_ascii_formatd (seconds, sizeof seconds, "%.4g", POINT (points, i).y));
  return g_string_free (text, FALSE);
}

HelmPair *
helm_result_to_pair (const HelmTrialResult *result)
{
  g_autoptr (GArray) points = helm_points_parse (result->output, "point");
  HelmPair *pair = helm_pair_new ();
  HelmLine line;

  pair->from = g_strdup (result->hosts[0]);
  pair->to = g_strdup (result->hosts[1]);
  pair->points = format_points (points);
  if (is_complete (result) && helm_line_fit (points, &line))
    {
      pair->latency_us = line.latency_s * 1e6;
      pair->bandwidth_bytes_per_s = 1 / line.byte_s;
      return pair;
    }
  pair->state = HELM_LINK_FAILED;
  pair->reason = explain_failure (result, points);
  return pair;
}

GPtrArray *
helm_result_to_sharing (const HelmTrialResult *result)
{
  g_autoptr (GArray) rates = helm_points_parse (result->output, "rates");
  GPtrArray *rows = g_ptr_array_new_with_free_func ((GDestroyNotify) helm_sharing_free);

  if (!is_complete (result) || 2 * rates->len != g_strv_length ((GStrv) result->hosts))
    return rows;
  for (gsize i = 0; i < rates->len; i++)
    {
      HelmPoint rate = POINT (rates, i);
      HelmSharing row = {
        result->number, (char *) result->hosts[2 * i], (char *) result->hosts[2 * i + 1], rate.x,
        rate.y,         rate.y < SHARED_BELOW * rate.x
      };

      g_ptr_array_add (rows, helm_sharing_copy (&row));
    }
  return rows;
}

/* The models know only one kind of link, so they get the mean of those that were measured. */
static gboolean
find_mean_line (const char *const *hosts, const HelmMap *map, HelmLine *line)
{
  HelmLine sum = { 0 };
  guint n = 0;

  for (const char *const *a = hosts; *a; a++)
    for (const char *const *b = a + 1; *b; b++)
      {
        const HelmPair *pair = helm_map_find (map, *a, *b);

        if (!pair || pair->state == HELM_LINK_FAILED)
          continue;
        sum.latency_s += pair->latency_us * 1e-6;
        sum.byte_s += 1 / pair->bandwidth_bytes_per_s;
        n++;
      }
  if (n > 0)
    *line = (HelmLine){ sum.latency_s / n, sum.byte_s / n };
  return n > 0;
}

GPtrArray *
helm_result_to_broadcasts (const HelmTrialResult *result, const HelmMap *map)
{
  g_autoptr (GArray) points = helm_points_parse (result->output, "point");
  GPtrArray *rows = g_ptr_array_new_with_free_func ((GDestroyNotify) helm_broadcast_free);
  HelmLine line;

  if (!is_complete (result) || !find_mean_line (result->hosts, map, &line))
    return rows;
  for (guint i = 0; i < points->len; i++)
    {
      HelmBroadcast *row = helm_broadcast_new ();
      double confirmed_s = POINT (points, i).y;

      row->ranks = g_strv_length ((GStrv) result->hosts);
      row->bytes = (gint64) POINT (points, i).x;
      /* The last confirmation took one latency, but cannot have taken longer than the way out. */
      row->seconds = MAX (confirmed_s - line.latency_s, confirmed_s / 2);
      helm_broadcast_compare (row, &line);
      g_ptr_array_add (rows, row);
    }
  return rows;
}
