#include "config.h"

#include "ui/history/bars.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define MAX_LANES 32
#define MIN_LANE_HEIGHT 4
#define MAX_LANE_HEIGHT 26
#define MIN_WIDTH 2.0f
#define THIN_WIDTH 5.0f

typedef struct
{
  gint64 free_before_ms;
  int thin_bar; /* the leftmost bar, if others may join it; else -1 */
} Lane;

HelmBarKind
helm_stay_get_kind (const HelmStay *stay)
{
  switch (stay->state)
    {
    case HELM_JOB_RUNNING:
      return HELM_BAR_RUNNING;
    case HELM_JOB_DONE:
      return HELM_BAR_DONE;
    case HELM_JOB_FAILED:
    case HELM_JOB_ERROR:
      return HELM_BAR_FAILED;
    default:
      return HELM_BAR_CUT_SHORT;
    }
}

const char *
helm_bar_kind_get_title (HelmBarKind kind)
{
  static const char *const titles[] = { N_ ("Running"), N_ ("Done"), N_ ("Failed"),
                                        N_ ("Deleted or requeued") };

  return _ (titles[kind]);
}

static void
add_bar (GArray *bars, Lane *lane, HelmBar bar, gboolean crowded)
{
  HelmBar *neighbour = lane->thin_bar >= 0 ? &g_array_index (bars, HelmBar, lane->thin_bar) : NULL;
  gboolean thin = crowded || bar.box.size.width < THIN_WIDTH;

  if (thin && neighbour && bar.box.origin.x + bar.box.size.width >= neighbour->box.origin.x - 1 &&
      (bar.kind == neighbour->kind ||
       (bar.box.origin.x >= neighbour->box.origin.x && bar.kind != HELM_BAR_FAILED)))
    {
      float growth = MAX (neighbour->box.origin.x - bar.box.origin.x, 0);

      neighbour->box.origin.x -= growth;
      neighbour->box.size.width += growth;
      neighbour->first = bar.first;
      return;
    }
  lane->thin_bar = thin ? (int) bars->len : -1;
  g_array_append_val (bars, bar);
}

GArray *
helm_bars_lay_out (const HelmStay *stays, guint n_stays, HelmSpan span, graphene_rect_t row)
{
  GArray *bars = g_array_new (FALSE, FALSE, sizeof (HelmBar));
  guint max_lanes = CLAMP ((guint) row.size.height / MIN_LANE_HEIGHT, 1, MAX_LANES), n_lanes = 1;
  Lane lanes[MAX_LANES] = { { G_MAXINT64, -1 } };
  float lane_height;

  /* From the latest end backwards, the first lane with room is as good as any. */
  for (guint i = n_stays; i-- > 0;)
    {
      const HelmStay *stay = &stays[i];
      float left, right;
      guint lane = 0;

      if (stay->started_ms > span.until_ms || stay->ended_ms < span.since_ms)
        continue;
      while (lane < n_lanes && lanes[lane].free_before_ms < stay->ended_ms)
        lane++;
      if (lane == n_lanes && n_lanes < max_lanes)
        lanes[n_lanes++] = (Lane){ G_MAXINT64, -1 };
      left = floorf (helm_span_get_x (span, row, MAX (stay->started_ms, span.since_ms)));
      right = floorf (helm_span_get_x (span, row, MIN (stay->ended_ms, span.until_ms)));
      add_bar (bars, &lanes[MIN (lane, n_lanes - 1)],
               (HelmBar){ GRAPHENE_RECT_INIT (left, 0, MAX (right - left - 1, MIN_WIDTH), 0),
                          helm_stay_get_kind (stay), i, i, MIN (lane, n_lanes - 1) },
               lane == n_lanes);
      lane = MIN (lane, n_lanes - 1);
      lanes[lane].free_before_ms = MIN (lanes[lane].free_before_ms, stay->started_ms);
    }
  lane_height = MIN (floorf (row.size.height / (float) n_lanes), MAX_LANE_HEIGHT);
  for (guint i = 0; i < bars->len; i++)
    {
      HelmBar *bar = &g_array_index (bars, HelmBar, i);

      bar->box.origin.y = floorf (row.origin.y + (row.size.height - lane_height * (float) n_lanes) / 2) +
                          lane_height * (float) bar->lane;
      bar->box.size.height = lane_height - 1;
    }
  return bars;
}

/* Running is solid, done is pale, failed has a dark end, and cut short is hollow. */
void
helm_bar_draw (HelmPainter *painter, graphene_rect_t box, HelmBarKind kind, const HelmStay *stay)
{
  static const char *const colors[] = { "accent_bg_color", "green_4", "red_2", "" };
  GdkRGBA color = helm_painter_lookup (painter, colors[kind]);
  gboolean roomy =
      box.size.width >= 3.5f * painter->line_height && box.size.height >= painter->line_height - 2;
  g_autofree char *name = roomy && stay ? helm_stay_describe_job (stay) : NULL;
  float end_width = MIN (box.size.width, 3);

  if (kind == HELM_BAR_CUT_SHORT)
    helm_painter_outline (painter, box, 0, 1, helm_fade (painter->ink, 0.45f));
  else
    helm_painter_fill (painter, box, 0, helm_fade (color, kind == HELM_BAR_RUNNING ? 1 : 0.45f));
  if (kind == HELM_BAR_FAILED)
    helm_painter_fill (painter,
                       GRAPHENE_RECT_INIT (box.origin.x + box.size.width - end_width, box.origin.y, end_width,
                                           box.size.height),
                       0, helm_painter_lookup (painter, "error_color"));
  if (!name)
    return;
  helm_painter_set_text (painter, name, box.size.width - 8);
  helm_painter_show (painter, box.origin.x + 4, box.origin.y + (box.size.height - painter->line_height) / 2,
                     kind == HELM_BAR_RUNNING ? helm_painter_lookup (painter, "accent_fg_color")
                                              : painter->ink);
}
