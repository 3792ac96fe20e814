#include "config.h"

#include "common/network.h"
#include "common/quantity.h"
#include "common/text.h"

HELM_DEFINE_RECORD (HelmPair, helm_pair, HELM_PAIR_FIELDS)
HELM_DEFINE_RECORD (HelmMember, helm_member, HELM_MEMBER_FIELDS)
HELM_DEFINE_RECORD (HelmLinkProblem, helm_link_problem, HELM_LINK_PROBLEM_FIELDS)
HELM_DEFINE_RECORD (HelmSharing, helm_sharing, HELM_SHARING_FIELDS)
HELM_DEFINE_RECORD (HelmBroadcast, helm_broadcast, HELM_BROADCAST_FIELDS)
HELM_DEFINE_RECORD (HelmProbe, helm_probe, HELM_PROBE_FIELDS)

#define MAX_POINTS 64
/* No size, time or rate lies outside of these, and nothing that is worked out from them overflows. */
#define LEAST_NUMBER 1e-12
#define GREATEST_NUMBER 1e15

const char *
helm_link_state_name (gint64 state)
{
  return state == HELM_LINK_OK ? "ok" : state == HELM_LINK_SLOW ? "slow" : "failed";
}

static gboolean
parse_coordinate (const char *text, double *value)
{
  return helm_parse_number (text, value) && *value >= LEAST_NUMBER && *value <= GREATEST_NUMBER;
}

GArray *
helm_points_parse (const char *text, const char *word)
{
  g_auto (GStrv) lines = g_strsplit (helm_or_empty (text), "\n", -1);
  GArray *points = g_array_new (FALSE, FALSE, sizeof (HelmPoint));

  for (char **line = lines; *line && points->len < MAX_POINTS; line++)
    {
      g_auto (GStrv) words = g_strsplit (g_strstrip (*line), " ", 4);
      HelmPoint point;

      if (g_strv_length (words) == 3 && g_str_equal (words[0], word) &&
          parse_coordinate (words[1], &point.x) && parse_coordinate (words[2], &point.y))
        g_array_append_val (points, point);
    }
  return points;
}

/* With three digits, in the largest of the @units that leaves a whole part. Each is 1,000 times the last. */
static char *
format_scaled (double value, const char *const *units)
{
  char digits[G_ASCII_DTOSTR_BUF_SIZE];

  for (; value >= 999.5 && units[1]; units++)
    value /= 1000;
  return g_strconcat (g_ascii_formatd (digits, sizeof digits, value < 999.5 ? "%.3g" : "%.0f", value), " ",
                      *units, NULL);
}

char *
helm_format_bandwidth (double bytes_per_s)
{
  return format_scaled (bytes_per_s, (const char *const[]){ "B/s", "kB/s", "MB/s", "GB/s", NULL });
}

char *
helm_format_delay (double seconds)
{
  return format_scaled (seconds * 1e6, (const char *const[]){ "µs", "ms", "s", NULL });
}
