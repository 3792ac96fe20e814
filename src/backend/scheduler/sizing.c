#include "config.h"

#include "backend/scheduler/private.h"
#include "backend/scheduler/sizing.h"

HELM_DEFINE_RECORD (HelmSeat, helm_seat, HELM_SEAT_FIELDS)

struct HelmSizing
{
  SchedSearch search;
  GPtrArray *by_speed; /* the grid's instances; NULL where only the present is asked about */
};

gint64
helm_layout_count_ranks (const GArray *layout)
{
  gint64 n = 0;

  for (guint i = 0; layout && i < layout->len; i++)
    n += g_array_index (layout, HelmSeat, i).ranks;
  return n;
}

static double
get_value (const SchedInstance *instance, int which)
{
  return fmax (instance->host->values[which], 0);
}

static int
compare_speeds (gconstpointer a, gconstpointer b)
{
  double first = get_value (*(SchedInstance *const *) a, SCHED_SPEED);
  double second = get_value (*(SchedInstance *const *) b, SCHED_SPEED);

  return (first < second) - (first > second);
}

HelmSizing *
helm_sizing_new (HelmScheduler *scheduler, const HelmCandidate *candidate, gint64 now_ms)
{
  HelmSizing *self = g_new (HelmSizing, 1);

  sched_update (scheduler, now_ms);
  self->search = sched_search_now (scheduler, sched_borrow_request (scheduler, candidate), FALSE);
  self->by_speed = g_ptr_array_new ();
  g_ptr_array_extend (self->by_speed, scheduler->grid.instances, NULL, NULL);
  g_ptr_array_sort (self->by_speed, compare_speeds);
  return self;
}

void
helm_sizing_free (HelmSizing *self)
{
  g_ptr_array_unref (self->by_speed);
  g_free (self);
}

static gboolean
allocate_range (SchedSearch search, gint64 least, gint64 most, SchedAllocation *allocation)
{
  SchedRequest request = *search.request;

  request.slots_min = (int) least;
  request.slots_max = (int) most;
  /* What a job may take does not bound what is predicted for its program. */
  if (search.view == SCHED_VIEW_DRAINED)
    request.slot_counts = NULL;
  search.request = &request;
  return sched_allocate (&search, allocation);
}

GArray *
helm_sizing_lay_out (const HelmSizing *self, gint64 most, gboolean drained)
{
  SchedSearch search = self->search;
  GPtrArray *instances = search.grid->instances;
  g_auto (SchedAllocation) allocation = { 0 };
  GArray *layout;
  gboolean found;

  g_return_val_if_fail (!drained || self->by_speed, NULL);
  /* A view of another time takes the instances in the order of this list. */
  if (drained)
    {
      search.view = SCHED_VIEW_DRAINED;
      search.grid->instances = self->by_speed;
    }
  found = allocate_range (search, 1, most, &allocation);
  search.grid->instances = instances;
  if (!found)
    return NULL;
  layout = g_array_new (FALSE, FALSE, sizeof (HelmSeat));
  for (guint i = 0; i < allocation.fits->len; i++)
    {
      const SchedFit *fit = &g_array_index (allocation.fits, SchedFit, i);
      HelmSeat seat = { (char *) g_intern_string (fit->instance->host->name), fit->slots,
                        get_value (fit->instance, SCHED_SPEED),
                        (gint64) get_value (fit->instance, SCHED_NUM_PROC) };

      g_array_append_val (layout, seat);
    }
  return layout;
}

void
helm_scheduler_set_sizer (HelmScheduler *self, HelmSizeFunc sizer, gpointer user_data)
{
  self->sizer = sizer;
  self->sizer_data = user_data;
}

const SchedAllocation *
sched_resize (HelmScheduler *self, gint64 job_id, const SchedSearch *search, const SchedAllocation *largest,
              SchedAllocation *smaller)
{
  gint64 least = search->request->slots_min, most = 0, chosen;

  if (!self->sizer || search->request->slots_max == least)
    return largest;
  for (guint i = 0; i < largest->fits->len; i++)
    most += g_array_index (largest->fits, SchedFit, i).slots;
  chosen =
      most > least ? self->sizer (&(HelmSizing){ *search }, job_id, least, most, self->sizer_data) : most;
  return chosen < most && allocate_range (*search, least, chosen, smaller) ? smaller : largest;
}
