#include "config.h"

#include "agents/folder.h"
#include "agents/interfaces.h"
#include "agents/load/facts.h"
#include "agents/load/health.h"
#include "agents/load/monitor.h"
#include "agents/load/sampler.h"
#include "agents/load/sensor.h"
#include "agents/load/speed.h"
#include "agents/offload.h"
#include "common/boot-clock.h"
#include "common/text.h"

#include <math.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define CONFINES_S 3
#define SCRATCH_S 10
#define FACTS_S 30
#define LOGIN_S 3600
#define LOGIN_RETRY_S 60
#define SPEED_S (24L * 3600)
#define IDLE_CPU_PERCENT 10
#define MAX_BACKLOG_BYTES (1 << 20)

struct HelmMonitor
{
  HelmAgent *agent;
  HelmHostFacts *facts;
  GVariant *sent_facts;
  HelmConfines confines;
  HelmSampler *sampler;
  HelmSensor *sensor;
  HelmHealth *health;
  guint site_generation;
  guint n_ticks;

  char *scratch; /* while a thread looks at it */
  double scratch_free;
  double new_scratch_free;

  char *speed_path;
  double core_speed;
  double new_core_speed;
  gint64 speed_time_s;
  gboolean measuring;
};

static void
send_facts_if_changed (HelmMonitor *self)
{
  g_autoptr (GVariant) facts = NULL;
  double share = self->confines.cpu_group ? MIN (self->confines.quota_cores, 1) : 1;

  self->facts->speed = ceil (self->core_speed * share * 10) / 10;
  facts = g_variant_ref_sink (helm_host_facts_pack (self->facts));
  if (self->sent_facts && g_variant_equal (facts, self->sent_facts))
    return;
  helm_agent_send (self->agent, "facts", facts);
  g_clear_pointer (&self->sent_facts, g_variant_unref);
  self->sent_facts = g_steal_pointer (&facts);
}

static void
read_facts (HelmMonitor *self)
{
  const HelmSite *site = helm_login_get_site (self->agent->login);
  HelmHostFacts *facts = self->facts;

  helm_facts_read_hardware (facts, "/proc", "/sys", &self->confines,
                            helm_pairs_get (site->env, "CUDA_VISIBLE_DEVICES"));
  g_free (facts->open_mpi);
  facts->open_mpi = g_strdup (site->open_mpi);
  g_strfreev (facts->addresses);
  facts->addresses = helm_list_addresses ();
  send_facts_if_changed (self);
}

/* Returns whether they have changed. */
static gboolean
read_confines (HelmMonitor *self)
{
  g_auto (HelmConfines) old = self->confines;

  helm_confines_read (&self->confines, "/proc", "/sys");
  return old.quota_cores != self->confines.quota_cores || old.memory_bytes != self->confines.memory_bytes ||
         !CPU_EQUAL (&old.cpus, &self->confines.cpus);
}

static void
measure_speed (gpointer data)
{
  HelmMonitor *self = data;
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  self->new_core_speed = round (helm_speed_measure ());
  g_file_set_contents_full (self->speed_path, g_ascii_dtostr (text, sizeof text, self->new_core_speed), -1,
                            G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}

static void
on_speed_measured (gpointer data)
{
  HelmMonitor *self = data;

  self->measuring = FALSE;
  self->core_speed = self->new_core_speed;
  self->speed_time_s = g_get_real_time () / G_USEC_PER_SEC;
  send_facts_if_changed (self);
}

static void
start_measuring (HelmMonitor *self)
{
  if (!self->measuring)
    helm_offload (measure_speed, on_speed_measured, self);
  self->measuring = TRUE;
}

static void
recall_speed (HelmMonitor *self)
{
  g_autofree char *text = NULL;
  struct stat file;

  if (!g_file_get_contents (self->speed_path, &text, NULL, NULL) || stat (self->speed_path, &file) < 0)
    return;
  self->core_speed = (double) g_ascii_strtoull (text, NULL, 10);
  self->speed_time_s = file.st_mtime;
}

static void
measure_scratch (gpointer data)
{
  HelmMonitor *self = data;
  struct statvfs disk;

  self->new_scratch_free =
      statvfs (self->scratch, &disk) == 0 ? (double) disk.f_bavail * (double) disk.f_frsize : 0;
}

static void
on_scratch_measured (gpointer data)
{
  HelmMonitor *self = data;

  self->scratch_free = self->new_scratch_free;
  g_clear_pointer (&self->scratch, g_free);
}

static void
look_at_scratch (HelmMonitor *self)
{
  if (self->scratch)
    return;
  self->scratch = g_strdup (helm_site_get_scratch (helm_login_get_site (self->agent->login)));
  helm_offload (measure_scratch, on_scratch_measured, self);
}

/* Returns how busy the CPUs are. */
static double
send_sample (HelmMonitor *self)
{
  HelmSample sample = { .scratch_free = self->scratch_free,
                        .health_problem = (char *) helm_health_get_problem (self->health),
                        .clock_ms = helm_boot_clock_ms () };

  helm_sampler_take (self->sampler, &self->confines, g_get_monotonic_time (), &sample);
  if (self->sensor)
    helm_sensor_lend (self->sensor, &sample);
  if (!sample.sensor_problem)
    sample.sensor_problem = (char *) helm_login_get_problem (self->agent->login);
  if (self->agent->greeted && helm_channel_get_backlog (self->agent->master) < MAX_BACKLOG_BYTES)
    helm_agent_send (self->agent, "sample", helm_sample_pack (&sample));
  return sample.cpu;
}

HelmMonitor *
helm_monitor_new (HelmAgent *agent, GError **error)
{
  char *id = helm_folder_get_id (agent->folder, error);
  HelmMonitor *self;

  if (!id)
    return NULL;
  self = g_new0 (HelmMonitor, 1);
  self->agent = agent;
  self->sampler = helm_sampler_new ("/proc", "/sys");
  self->health = helm_health_new ();
  self->speed_path = g_build_filename (agent->folder, "speed", NULL);
  self->facts = helm_host_facts_new ();
  self->facts->id = id;
  self->facts->boot = g_strdup (agent->boot);
  self->facts->hostname = g_strdup (g_get_host_name ());
  self->facts->arch = g_strdup (helm_arch_name ());
  self->facts->system = g_get_os_info (G_OS_INFO_KEY_PRETTY_NAME);
  self->facts->agent_pid = getpid ();
  read_confines (self);
  recall_speed (self);
  look_at_scratch (self);
  return self;
}

GVariant *
helm_monitor_pack_facts (HelmMonitor *self)
{
  read_confines (self);
  read_facts (self);
  return helm_host_facts_pack (self->facts);
}

void
helm_monitor_begin (HelmMonitor *self)
{
  send_sample (self);
  if (self->core_speed == 0)
    start_measuring (self);
}

void
helm_monitor_tick (HelmMonitor *self, gboolean idle)
{
  if (!self->agent->greeted)
    return;
  self->n_ticks++;
  if ((self->n_ticks % CONFINES_S == 0 && read_confines (self)) || self->n_ticks % FACTS_S == 0)
    read_facts (self);
  if (self->n_ticks % SCRATCH_S == 0)
    look_at_scratch (self);
  if (self->n_ticks % (helm_login_get_problem (self->agent->login) ? LOGIN_RETRY_S : LOGIN_S) == 0)
    helm_login_refresh (self->agent->login);
  else if (self->n_ticks % SCRATCH_S == 0)
    helm_login_ensure (self->agent->login);
  if (send_sample (self) < IDLE_CPU_PERCENT && idle &&
      llabs (g_get_real_time () / G_USEC_PER_SEC - self->speed_time_s) > SPEED_S)
    start_measuring (self);
  helm_health_tick (self->health);
  if (self->sensor)
    helm_sensor_tick (self->sensor);
}

void
helm_monitor_configure (HelmMonitor *self, GVariant *settings)
{
  const char *path = helm_dict_get_string (settings, "load_sensor");
  double interval_s = 0;

  g_variant_lookup (settings, "health_interval_s", "d", &interval_s);
  helm_health_configure (self->health, helm_dict_get_string (settings, "health_check"), interval_s);
  if (self->sensor && g_strcmp0 (helm_sensor_get_path (self->sensor), path) == 0)
    return;
  g_clear_pointer (&self->sensor, helm_sensor_free);
  if (!helm_is_empty (path))
    self->sensor = helm_sensor_new (path, self->agent->name);
}

void
helm_monitor_set_ssh_address (HelmMonitor *self, const char *address)
{
  g_free (self->facts->ssh_address);
  self->facts->ssh_address = g_strdup (address);
}

void
helm_monitor_set_owner_state (HelmMonitor *self, int state)
{
  self->facts->owner_state = state;
  send_facts_if_changed (self);
}

void
helm_monitor_take_site (HelmMonitor *self)
{
  guint generation = helm_login_get_generation (self->agent->login);

  if (self->site_generation != generation)
    read_facts (self);
  self->site_generation = generation;
}
