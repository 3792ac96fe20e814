#include "config.h"

#include "cli/offers.h"
#include "cli/output.h"
#include "cli/qstat-queues.h"

#include <math.h>

#define QUEUE_TYPE "BIP"

/* The states that -g c -ext counts slots for, in its order. */
static const struct
{
  char letter;
  const char *tag;
} counted_states[] = {
  { 's', "suspend_manual" },
  { 'A', "suspend_threshold" },
  { 'S', "suspend_on_subordinate" },
  { 'C', "suspend_calendar" },
  { 'u', "unknown" },
  { 'a', "load_alarm" },
  { 'd', "disabled_manual" },
  { 'D', "disabled_calendar" },
  { 'c', "ambiguous" },
  { 'o', "orphaned" },
  { 'E', "error" },
};

typedef struct
{
  double load_sum;
  gint64 slots_with_load;
  gint64 used;
  gint64 available;
  gint64 total;
  gint64 paused;  /* unavailable until an alarm passes */
  gint64 stopped; /* unavailable until somebody acts */
  gint64 in_state[G_N_ELEMENTS (counted_states)];
} Summary;

static void
print_instance_xml (const HelmInstance *instance, double load, const char *arch)
{
  helm_xml_text ("name", instance->name);
  helm_xml_text ("qtype", QUEUE_TYPE);
  helm_xml_int ("slots_used", instance->row->slots_used);
  helm_xml_int ("slots_resv", 0);
  helm_xml_int ("slots_total", instance->row->slots);
  if (!isnan (load))
    helm_xml_double ("load_avg", load);
  if (arch)
    helm_xml_text ("arch", arch);
  if (*instance->states)
    helm_xml_text ("state", instance->states);
}

static void
print_instance_text (const HelmInstance *instance, double load, const char *arch, int name_width)
{
  g_autofree char *slots = helm_instance_show_slots (instance);
  g_autofree char *shown_load = isnan (load) ? g_strdup ("-NA-") : g_strdup_printf ("%.2f", load);

  helm_print_cell (instance->name, name_width);
  printf ("%-5s %-14s %-8s ", QUEUE_TYPE, slots, shown_load);
  helm_print_cell (arch ? arch : "-NA-", 13);
  puts (instance->states);
}

static void
print_instance (HelmObjectCache *objects, const HelmInstance *instance, const HelmQueueStyle *style,
                const HelmJobStyle *job_style)
{
  const HelmQueueRow *row = instance->row;
  GVariant *host = helm_object_cache_find (objects, HELM_NOUN_HOST, row->host);
  g_autofree char *arch = helm_host_dup_arch (host);
  g_autoptr (GPtrArray) offers =
      style->resources ? helm_list_offers (objects, host, instance, style->resources) : NULL;
  double load = helm_host_get_load (host, "load_avg");
  const char *alarm = row->unreachable ? "the host cannot be reached" : row->alarm;

  if (job_style->xml)
    print_instance_xml (instance, load, arch);
  else
    print_instance_text (instance, load, arch, job_style->queue_width);

  if (style->explain && strpbrk (instance->states, style->explain) && *alarm)
    {
      if (job_style->xml)
        helm_xml_text (row->suspend_alarm ? "suspend_alarm_reason" : "load_alarm_reason", alarm);
      else
        helm_print_field (0, "\talarm ", "%s", alarm);
    }
  for (guint i = 0; offers && i < offers->len; i++)
    {
      const HelmOffer *offer = offers->pdata[i];

      if (job_style->xml)
        helm_xml_leaf ("resource", offer->value, "name", offer->name, "type", offer->source, NULL);
      else
        helm_print_field (0, "\t", "%s:%s=%s", offer->source, offer->name, offer->value);
    }
}

void
helm_print_queues (const HelmQueues *queues, const HelmQueueStyle *style, HelmJobStyle *job_style)
{
  g_auto (HelmObjectCache) objects = { .only_values = style->resources ? NULL : "load_avg" };
  gboolean first = TRUE;

  for (guint i = 0; i < queues->instances->len; i++)
    {
      const HelmInstance *instance = helm_queues_get (queues, i);

      if (style->skip_empty && instance->jobs->len == 0)
        continue;
      if (job_style->xml)
        helm_xml_open ("Queue-List", NULL);
      else
        {
          if (first)
            printf ("%-*s qtype resv/used/tot. load_avg arch          states\n", job_style->queue_width,
                    "queuename");
          helm_print_rule ('-', job_style->queue_width + (job_style->tickets ? 159 : 51));
          first = FALSE;
        }
      print_instance (&objects, instance, style, job_style);
      for (guint j = 0; j < instance->jobs->len; j++)
        helm_print_job_row (job_style, instance->jobs->pdata[j], instance->name);
      if (job_style->xml)
        helm_xml_close ();
    }
}

static void
count_instance (Summary *summary, const HelmInstance *instance, double load)
{
  const HelmQueueRow *row = instance->row;

  if (!isnan (load))
    {
      summary->load_sum += load * (double) row->slots;
      summary->slots_with_load += row->slots;
    }
  summary->used += row->slots_used;
  summary->total += row->slots;
  if (strpbrk (instance->states, "dsu"))
    summary->stopped += row->slots;
  else if (*instance->states)
    summary->paused += row->slots;
  else
    summary->available += MAX (row->slots - row->slots_used, 0);
  for (gsize i = 0; i < G_N_ELEMENTS (counted_states); i++)
    if (strchr (instance->states, counted_states[i].letter))
      summary->in_state[i] += row->slots;
}

static void
print_summary_xml (const char *queue, const Summary *summary, gboolean extended)
{
  helm_xml_open ("cluster_queue_summary", NULL);
  helm_xml_text ("name", queue);
  if (summary->slots_with_load)
    helm_xml_double ("load", summary->load_sum / (double) summary->slots_with_load);
  helm_xml_int ("used", summary->used);
  helm_xml_int ("resv", 0);
  helm_xml_int ("available", summary->available);
  helm_xml_int ("total", summary->total);
  helm_xml_int ("temp_disabled", summary->paused);
  helm_xml_int ("manual_intervention", summary->stopped);
  for (gsize i = 0; extended && i < G_N_ELEMENTS (counted_states); i++)
    helm_xml_int (counted_states[i].tag, summary->in_state[i]);
  helm_xml_close ();
}

static void
print_summary_text (const char *queue, const Summary *summary, gboolean extended)
{
  helm_print_cell (queue, 30);
  if (summary->slots_with_load)
    printf ("%7.2f ", summary->load_sum / (double) summary->slots_with_load);
  else
    printf ("%7s ", "-NA-");
  printf ("%6d %6d %6d %6d %6d %6d ", (int) summary->used, 0, (int) summary->available, (int) summary->total,
          (int) summary->paused, (int) summary->stopped);
  for (gsize i = 0; extended && i < G_N_ELEMENTS (counted_states); i++)
    printf ("%5d ", (int) summary->in_state[i]);
  putchar ('\n');
}

void
helm_print_queue_summary (const HelmQueues *queues, gboolean extended, gboolean xml)
{
  g_auto (HelmObjectCache) objects = { .only_values = "np_load_avg" };
  Summary summary = { 0 };

  if (!xml)
    {
      fputs ("CLUSTER QUEUE                   CQLOAD   USED    RES  AVAIL  TOTAL aoACDS  cdsuE ", stdout);
      for (gsize i = 0; extended && i < G_N_ELEMENTS (counted_states); i++)
        printf ("%6c", counted_states[i].letter);
      puts (extended ? "" : " ");
      helm_print_rule ('-', extended ? 146 : 80);
    }
  /* The instances of a queue share a sequence number, so they are neighbours. */
  for (guint i = 0; i < queues->instances->len; i++)
    {
      const HelmInstance *instance = helm_queues_get (queues, i);
      const char *queue = instance->row->queue;
      GVariant *host = helm_object_cache_find (&objects, HELM_NOUN_HOST, instance->row->host);

      count_instance (&summary, instance, helm_host_get_load (host, "np_load_avg"));
      if (i + 1 < queues->instances->len && g_str_equal (helm_queues_get (queues, i + 1)->row->queue, queue))
        continue;
      (xml ? print_summary_xml : print_summary_text) (queue, &summary, extended);
      summary = (Summary){ 0 };
    }
}
