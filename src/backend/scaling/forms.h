/* The forms that a run time T(n) = I(n) + D(n) can take, and their fit to measured times. */
#pragma once

#include <glib.h>

/* What the forms need to know of where a job runs. Speeds are each rank's, with 1 for the fastest known. */
typedef struct
{
  double n_ranks;
  double lead;    /* rank 0's */
  double slowest; /* these three are of the other ranks, and 0 without any */
  double sum;
  double inverse_sum;
} HelmCrew;

typedef enum
{
  HELM_TERM_WORK,     /* D: M / μ */
  HELM_TERM_FEED,     /* D: M / λ, once that is longer */
  HELM_TERM_SERIAL,   /* at rank 0's speed */
  HELM_TERM_EXCHANGE, /* for each further rank, during the work; part of PER_RANK if no start-up was seen */
  HELM_TERM_PER_RANK, /* I: for each further rank, at its speed */
  HELM_TERM_LAUNCH,   /* I: half on the lead host, which runs mpirun, and half on the slowest */
  HELM_TERM_FIXED,    /* I: whatever the speeds */
  HELM_N_TERMS,
} HelmTerm;

typedef struct
{
  gboolean on_request;    /* the workers' rates add up; else the slowest sets the pace */
  gboolean collector;     /* rank 0 is no worker, unless it is alone */
  gboolean any_speed;     /* speeds make no difference, as for a program that waits for memory or a disk */
  gboolean start_up_seen; /* the terms of I are from observed start-ups, not from the runs' times */
  double terms[HELM_N_TERMS]; /* seconds at speed 1 */

  double sigma; /* of a run against the fit, as a share of its time */
  double freedom;
  double score; /* the lower, the likelier; as -2 ln of a likelihood */
  guint n_axes;
  double axes[HELM_N_TERMS][HELM_N_TERMS]; /* of the terms' uncertainty, for a sigma of 1 */
} HelmForm;

typedef struct
{
  HelmCrew crew;
  double seconds;
  double start_up_s; /* as the shepherds saw it; 0 if they did not */
  double n_runs;     /* that the time is the mean of */
} HelmPoint;

/* How runs that are alike differ among themselves. */
typedef struct
{
  double sum_of_squares; /* of shares */
  double freedom;
} HelmScatter;

/* The HelmForms that could have given @points, the likeliest first. At least two points are needed. */
GArray *helm_forms_fit (const HelmPoint *points, guint n_points, HelmScatter scatter);

double helm_form_get_time (const HelmForm *self, const HelmCrew *crew);
/* Whether the curve levels off on the word of just one of @points, which a disturbed run would also give. */
gboolean helm_form_has_lone_feed (const HelmForm *self, const HelmPoint *points, guint n_points);
/* How far a run may lie from that time, given how much less likely the form is than @best. */
double helm_form_get_margin (const HelmForm *self, const HelmForm *best, const HelmCrew *crew);
