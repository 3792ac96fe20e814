#include "config.h"

#include "backend/fit/least-squares.h"
#include "backend/network/fits.h"

#include <math.h>

/* The latency comes from so many of the smallest sizes, and the bandwidth from as many of the largest. Those
 * between lie on no line: there MPI changes its protocol, and a traffic shaper lets a burst through. */
#define N_END_POINTS 3
/* A large message is announced, asked for and then sent. */
#define RENDEZVOUS_LATENCIES 3
/* The transfer is taken to be at least this part of the largest message's time. */
#define MIN_TRANSFER_SHARE 0.25

/* Fits T = M * @terms[0] + @sign * @terms[1] to the points, less @offset_s. */
static gboolean
fit_end (const HelmPoint *points, double sign, double offset_s, double terms[2])
{
  double x[N_END_POINTS][2];
  double y[N_END_POINTS];
  double least_s = INFINITY;

  /* A message cannot take longer than a larger one, except by being disturbed. */
  for (int i = N_END_POINTS - 1; i >= 0; i--)
    {
      least_s = MIN (least_s, points[i].y);
      x[i][0] = points[i].x;
      x[i][1] = sign;
      y[i] = least_s - offset_s;
    }
  return helm_fit_non_negative (&x[0][0], y, NULL, N_END_POINTS, 2, terms, NULL);
}

gboolean
helm_line_fit (const GArray *points, HelmLine *line)
{
  const HelmPoint *all = (const HelmPoint *) points->data;
  const HelmPoint *last;
  double small[2];
  double large[2];

  if (points->len < 2 * N_END_POINTS)
    return FALSE;
  for (guint i = 1; i < points->len; i++)
    if (all[i].x <= all[i - 1].x)
      return FALSE;
  last = &all[points->len - 1];
  if (!fit_end (all, 1, 0, small))
    return FALSE;
  line->latency_s = small[1] > 0 ? small[1] : all[0].y;
  /* The second term is the head start that a burst gives each message. */
  if (!fit_end (last + 1 - N_END_POINTS, -1, RENDEZVOUS_LATENCIES * line->latency_s, large))
    return FALSE;
  line->byte_s = MAX (large[0], MIN_TRANSFER_SHARE * last->y / last->x);
  return TRUE;
}

void
helm_broadcast_compare (HelmBroadcast *broadcast, const HelmLine *line)
{
  double ranks = (double) broadcast->ranks;
  double depth = ceil (log2 (ranks));
  double transfer_s = (double) broadcast->bytes * line->byte_s;
  const struct
  {
    const char *name;
    double *field;
    double seconds;
  } models[] = {
    { "binomial-tree", &broadcast->binomial_tree_s, depth * (line->latency_s + transfer_s) },
    { "flat-tree", &broadcast->flat_tree_s, (ranks - 1) * (line->latency_s + transfer_s) },
    { "scatter-allgather", &broadcast->scatter_allgather_s,
      (depth + ranks - 1) * line->latency_s + 2 * (ranks - 1) / ranks * transfer_s },
  };
  gsize nearest = 0;

  for (gsize i = 0; i < G_N_ELEMENTS (models); i++)
    {
      *models[i].field = models[i].seconds;
      if (fabs (log (models[i].seconds / broadcast->seconds)) <
          fabs (log (models[nearest].seconds / broadcast->seconds)))
        nearest = i;
    }
  g_free (broadcast->nearest);
  broadcast->nearest = g_strdup (models[nearest].name);
}
