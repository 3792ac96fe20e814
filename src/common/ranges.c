#include "config.h"

#include "common/error.h"
#include "common/quantity.h"
#include "common/ranges.h"

#include <glib/gi18n-lib.h>

/* A stored series is three numbers, each in groups of seven bits with the lowest first. */
#define MORE_BITS 0x80
#define MAX_NUMBER_BYTES 9

void
helm_ranges_clear (HelmRanges *self)
{
  g_clear_pointer (&self->runs, g_free);
  self->n_runs = 0;
}

/* The first run that ends at or after @number. */
static guint
search (const HelmRanges *self, gint64 number)
{
  guint low = 0;
  guint high = self->n_runs;

  while (low < high)
    {
      guint middle = low + (high - low) / 2;

      if (self->runs[middle].last < number)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

/* Puts @n_new runs in place of those from @start up to @end. */
static void
splice (HelmRanges *self, guint start, guint end, const HelmRun *new_runs, guint n_new)
{
  guint n_runs = self->n_runs - (end - start) + n_new;

  if (n_runs == 0)
    {
      helm_ranges_clear (self);
      return;
    }
  if (n_runs > self->n_runs)
    self->runs = g_renew (HelmRun, self->runs, n_runs);
  memmove (self->runs + start + n_new, self->runs + end, (self->n_runs - end) * sizeof (HelmRun));
  memcpy (self->runs + start, new_runs, n_new * sizeof (HelmRun));
  self->n_runs = n_runs;
}

void
helm_ranges_add (HelmRanges *self, gint64 first, gint64 last)
{
  guint start = search (self, first - 1);
  guint end = start;
  HelmRun run = { first, last };

  if (first > last)
    return;
  for (; end < self->n_runs && self->runs[end].first <= last + 1; end++)
    run = (HelmRun){ MIN (run.first, self->runs[end].first), MAX (run.last, self->runs[end].last) };
  splice (self, start, end, &run, 1);
}

void
helm_ranges_remove (HelmRanges *self, gint64 first, gint64 last)
{
  guint start = search (self, first);
  guint end = start;
  HelmRun kept[2] = { 0 };
  guint n_kept = 0;

  while (end < self->n_runs && self->runs[end].first <= last)
    end++;
  if (end == start || first > last)
    return;
  if (self->runs[start].first < first)
    kept[n_kept++] = (HelmRun){ self->runs[start].first, first - 1 };
  if (self->runs[end - 1].last > last)
    kept[n_kept++] = (HelmRun){ last + 1, self->runs[end - 1].last };
  splice (self, start, end, kept, n_kept);
}

typedef gboolean (*Keep) (gboolean in_self, gboolean in_other);

/* Whether @at is in the set, and up to which number that stays so. */
static gboolean
advance (const HelmRanges *self, guint *index, gint64 at, gint64 *until)
{
  gboolean inside;

  if (*index < self->n_runs && self->runs[*index].last < at)
    (*index)++;
  if (*index == self->n_runs)
    return FALSE;
  inside = self->runs[*index].first <= at;
  *until = MIN (*until, inside ? self->runs[*index].last : self->runs[*index].first - 1);
  return inside;
}

/* One sweep over both sets, so that badly split sets still take linear time. */
static void
combine (HelmRanges *self, const HelmRanges *other, Keep keep)
{
  HelmRanges result = { g_new (HelmRun, self->n_runs + other->n_runs), 0 };
  guint i = 0;
  guint j = 0;

  for (gint64 at = G_MININT64, until;; at = until + 1)
    {
      gboolean in_self, in_other;

      until = G_MAXINT64;
      in_self = advance (self, &i, at, &until);
      in_other = advance (other, &j, at, &until);
      if (until == G_MAXINT64)
        break;
      if (!keep (in_self, in_other))
        continue;
      if (result.n_runs > 0 && result.runs[result.n_runs - 1].last + 1 == at)
        result.runs[result.n_runs - 1].last = until;
      else
        result.runs[result.n_runs++] = (HelmRun){ at, until };
    }
  helm_ranges_clear (self);
  if (result.n_runs == 0)
    helm_ranges_clear (&result);
  *self = result;
}

static gboolean
in_either (gboolean in_self, gboolean in_other)
{
  return in_self || in_other;
}

static gboolean
in_self_alone (gboolean in_self, gboolean in_other)
{
  return in_self && !in_other;
}

static gboolean
in_both (gboolean in_self, gboolean in_other)
{
  return in_self && in_other;
}

void
helm_ranges_unite (HelmRanges *self, const HelmRanges *other)
{
  if (self->n_runs == 0)
    splice (self, 0, 0, other->runs, other->n_runs);
  else if (other->n_runs > 0)
    combine (self, other, in_either);
}

void
helm_ranges_subtract (HelmRanges *self, const HelmRanges *other)
{
  if (other->n_runs > 0)
    combine (self, other, in_self_alone);
}

void
helm_ranges_intersect (HelmRanges *self, const HelmRanges *other)
{
  combine (self, other, in_both);
}

gboolean
helm_ranges_contains (const HelmRanges *self, gint64 number)
{
  guint index = search (self, number);

  return index < self->n_runs && self->runs[index].first <= number;
}

gint64
helm_ranges_count (const HelmRanges *self)
{
  gint64 count = 0;

  for (guint i = 0; i < self->n_runs; i++)
    count += self->runs[i].last - self->runs[i].first + 1;
  return count;
}

static guint8 *
put_number (guint8 *at, gint64 number)
{
  for (; number >= MORE_BITS; number /= MORE_BITS)
    *at++ = MORE_BITS | number % MORE_BITS;
  *at = number;
  return at + 1;
}

guint8 *
helm_ranges_encode (const HelmRanges *self, gsize *size)
{
  guint8 *bytes = g_malloc_n (self->n_runs, (gsize) 3 * MAX_NUMBER_BYTES);
  guint8 *at = bytes;

  for (guint i = 0, end; i < self->n_runs; i = end)
    {
      const HelmRun *runs = self->runs;
      gint64 gap = runs[i].first - (i > 0 ? runs[i - 1].last + 1 : 0);
      gint64 length = runs[i].last - runs[i].first + 1;

      for (end = i + 1; end < self->n_runs && runs[end].first == runs[end - 1].last + 1 + gap &&
                        runs[end].last == runs[end].first + length - 1;)
        end++;
      at = put_number (put_number (put_number (at, gap), length), end - i);
    }
  *size = bytes ? at - bytes : 0;
  return bytes;
}

/* -1 if it is cut short or too large. */
static gint64
take_number (const guint8 *bytes, gsize size, gsize *at)
{
  gint64 number = 0;

  for (int i = 0; i < MAX_NUMBER_BYTES && *at < size; i++)
    {
      number |= (gint64) (bytes[*at] % MORE_BITS) << 7 * i;
      if (bytes[(*at)++] < MORE_BITS)
        return number;
    }
  return -1;
}

gboolean
helm_ranges_decode (HelmRanges *self, const guint8 *bytes, gsize size, gint64 end)
{
  gint64 next = 0;

  for (gsize at = 0; at < size;)
    {
      gint64 gap = take_number (bytes, size, &at);
      gint64 length = take_number (bytes, size, &at);
      gint64 count = take_number (bytes, size, &at);

      if (gap < (next > 0 || count > 1) || gap > end || length < 1 || length > end || count < 1 ||
          count > (end - next) / (gap + length))
        return FALSE;
      self->runs = g_renew (HelmRun, self->runs, self->n_runs + count);
      for (; count > 0; count--, next += gap + length)
        self->runs[self->n_runs++] = (HelmRun){ next + gap, next + gap + length - 1 };
    }
  return TRUE;
}

char *
helm_ranges_format (const HelmRanges *self, gint64 origin, gint64 step)
{
  GString *text = g_string_new (NULL);

  for (const HelmRun *run = self->runs; run && run < self->runs + self->n_runs; run++)
    {
      g_string_append_printf (text, "%s%" G_GINT64_FORMAT, text->len ? "," : "", origin + run->first * step);
      if (run->last > run->first)
        g_string_append_printf (text, "-%" G_GINT64_FORMAT ":%" G_GINT64_FORMAT, origin + run->last * step,
                                step);
    }
  return g_string_free (text, FALSE);
}

gboolean
helm_parse_any_task_range (const char *text, gint64 *first, gint64 *last, gint64 *step)
{
  g_auto (GStrv) parts = g_strsplit_set (text, "-:", 3);
  guint n_parts = g_strv_length (parts);

  *step = 1;
  if (n_parts == 0 || (n_parts > 1 && text[strlen (parts[0])] != '-') ||
      (n_parts > 2 && !strchr (text, ':')) || !helm_parse_int (parts[0], 0, HELM_MAX_TASK_ID, first) ||
      !helm_parse_int (parts[n_parts > 1], *first, HELM_MAX_TASK_ID, last) ||
      (n_parts > 2 && !helm_parse_int (parts[2], 1, HELM_MAX_TASK_ID, step)))
    return FALSE;
  *last -= (*last - *first) % *step;
  return TRUE;
}

gboolean
helm_parse_task_range (const char *text, gint64 *first, gint64 *last, gint64 *step, GError **error)
{
  return (helm_parse_any_task_range (text, first, last, step) && *first > 0) ||
         helm_fail (error, HELM_ERROR_INVALID,
                    _ ("“%s” is not a task range: write FIRST[-LAST[:STEP]], counting up from 1"), text);
}
