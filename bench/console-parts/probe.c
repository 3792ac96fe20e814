/* Preloaded into the real console by bench/console. It works the window from inside, through GTK's own API,
 * and prints each figure as a line of a kind, a number and a subject.
 *
 * PROBE_TASK is "launch", "work", "idle", "sort" for the part of "work" that is on Jobs, or "follow" for
 * all on Jobs while the grid is at work. With
 * PROBE_CLOCK=cpu, frames and stalls count only the main thread's processor time, which a busy machine
 * disturbs less. */
#include <gtk/gtk.h>
#include <time.h>

#define N_FRAMES 300
#define PIXELS_A_FRAME 40
#define SETTLE_MS 700
#define IDLE_MS 10000
#define JOBS_PAGE 2

static const char *const pages[] = { "Overview", "Hosts", "Jobs", "Queues", "History" };

static struct
{
  clockid_t clock;
  GtkWidget *window;
  double woke_ms;
  double longest_ms; /* of the main loop's turns */
  double frame_began_ms;
  GArray *frames_ms;
} probe;

static double
read_ms (clockid_t clock)
{
  struct timespec now;

  clock_gettime (clock, &now);
  return (double) now.tv_sec * 1e3 + (double) now.tv_nsec / 1e6;
}

static void
report (const char *kind, double figure, const char *subject)
{
  g_print ("%s %.2f %s\n", kind, figure, subject);
}

static int
timed_poll (GPollFD *fds, guint n_fds, int timeout_ms)
{
  int n_ready;

  probe.longest_ms = MAX (probe.longest_ms, read_ms (probe.clock) - probe.woke_ms);
  n_ready = g_poll (fds, n_fds, timeout_ms);
  probe.woke_ms = read_ms (probe.clock);
  return n_ready;
}

static void
run_for (guint duration_ms)
{
  g_autoptr (GMainLoop) loop = g_main_loop_new (NULL, FALSE);

  g_timeout_add_once (duration_ms, (GSourceOnceFunc) g_main_loop_quit, loop);
  g_main_loop_run (loop);
}

/* The first widget of the type that is in the visible page. */
static gpointer
find (GtkWidget *widget, const char *type_name) /* NOLINT(misc-no-recursion): widgets nest a few deep */
{
  gpointer found = g_str_equal (G_OBJECT_TYPE_NAME (widget), type_name) ? widget : NULL;

  if (!gtk_widget_get_mapped (widget))
    return NULL;
  for (GtkWidget *child = gtk_widget_get_first_child (widget); child && !found;
       child = gtk_widget_get_next_sibling (child))
    found = find (child, type_name);
  return found;
}

static gpointer
require (const char *type_name)
{
  gpointer found = find (probe.window, type_name);

  if (!found)
    g_error ("The page has no %s", type_name);
  return found;
}

static void
on_frame_begun (GdkFrameClock *clock)
{
  probe.frame_began_ms = read_ms (probe.clock);
}

static void
on_frame_painted (GdkFrameClock *clock)
{
  double duration_ms = read_ms (probe.clock) - probe.frame_began_ms;

  g_array_append_val (probe.frames_ms, duration_ms);
}

static gboolean
shows_grid (void)
{
  GtkWidget *heat_map = find (probe.window, "HelmHeatMap");

  return heat_map ? gtk_widget_get_height (heat_map) > 0 : find (probe.window, "GtkColumnViewCell") != NULL;
}

static void
wait_until_usable (void)
{
  GdkFrameClock *clock;

  while (!(probe.window = g_list_model_get_item (gtk_window_get_toplevels (), 0)))
    g_main_context_iteration (NULL, TRUE);
  while (!(clock = gtk_widget_get_frame_clock (probe.window)))
    g_main_context_iteration (NULL, TRUE);
  g_signal_connect (clock, "before-paint", G_CALLBACK (on_frame_begun), NULL);
  g_signal_connect_after (clock, "after-paint", G_CALLBACK (on_frame_painted), NULL);
  while (probe.frames_ms->len == 0 || !shows_grid ())
    {
      g_array_set_size (probe.frames_ms, 0);
      g_main_context_iteration (NULL, TRUE);
    }
  report ("usable",
          read_ms (probe.clock) -
              (probe.clock == CLOCK_MONOTONIC ? g_ascii_strtod (g_getenv ("PROBE_LAUNCHED_MS"), NULL) : 0),
          find (probe.window, "HelmHeatMap") ? "Overview" : "Jobs");
}

/* The longest turn since the last call, once the window has come to rest. */
static double
settle (void)
{
  double longest_ms;

  run_for (SETTLE_MS);
  longest_ms = probe.longest_ms;
  probe.longest_ms = 0;
  return longest_ms;
}

static double
open_page (int page)
{
  probe.longest_ms = 0;
  gtk_widget_activate_action (probe.window, "win.show-page", "i", page);
  return settle ();
}

static gboolean
scroll_a_step (GtkWidget *window, GdkFrameClock *clock, gpointer adjustment)
{
  double room = gtk_adjustment_get_upper (adjustment) - gtk_adjustment_get_page_size (adjustment);
  int travel = (int) (probe.frames_ms->len + 1) * PIXELS_A_FRAME % (2 * (int) room);

  gtk_adjustment_set_value (adjustment, travel < room ? travel : 2 * room - travel);
  return G_SOURCE_CONTINUE;
}

static int
compare_doubles (gconstpointer a, gconstpointer b)
{
  return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

static void
time_scrolling (const char *page)
{
  GtkAdjustment *adjustment = find (probe.window, "HelmTimeline")
                                  ? gtk_scrollbar_get_adjustment (require ("GtkScrollbar"))
                                  : gtk_scrolled_window_get_vadjustment (require ("GtkScrolledWindow"));
  guint tick_id;

  if (gtk_adjustment_get_upper (adjustment) - gtk_adjustment_get_page_size (adjustment) < PIXELS_A_FRAME)
    g_error ("%s has nothing to scroll", page);
  g_array_set_size (probe.frames_ms, 0);
  tick_id = gtk_widget_add_tick_callback (probe.window, scroll_a_step, adjustment, NULL);
  while (probe.frames_ms->len < N_FRAMES)
    g_main_context_iteration (NULL, TRUE);
  gtk_widget_remove_tick_callback (probe.window, tick_id);
  g_array_sort (probe.frames_ms, compare_doubles);
  report ("frame", g_array_index (probe.frames_ms, double, N_FRAMES * 95 / 100), page);
  gtk_adjustment_set_value (adjustment, 0);
  settle ();
}

static void
time_sorting (const char *page)
{
  GtkColumnView *view = require ("GtkColumnView");
  GListModel *columns = gtk_column_view_get_columns (view);
  double longest_ms = 0;

  for (guint i = 0; i < g_list_model_get_n_items (columns); i++)
    {
      g_autoptr (GtkColumnViewColumn) column = g_list_model_get_item (columns, i);
      double stall_ms;

      if (!gtk_column_view_column_get_visible (column))
        continue;
      gtk_column_view_sort_by_column (view, column, i % 2 ? GTK_SORT_ASCENDING : GTK_SORT_DESCENDING);
      stall_ms = settle ();
      longest_ms = MAX (longest_ms, stall_ms);
    }
  report ("sort", longest_ms, page);
}

/* With the list sorted by its second column, the name, as that makes every pass dearer. */
static void
time_filtering (void)
{
  static const char *const searches[] = { "s", "sim", "simulate-1", "user7", "nothing", "" };
  static const char *const groups[] = { "waiting", "running", "all" };
  GtkColumnView *view = require ("GtkColumnView");
  g_autoptr (GtkColumnViewColumn) column = g_list_model_get_item (gtk_column_view_get_columns (view), 1);

  gtk_column_view_sort_by_column (view, column, GTK_SORT_ASCENDING);
  settle ();
  for (gsize i = 0; i < G_N_ELEMENTS (searches); i++)
    {
      gtk_editable_set_text (require ("GtkSearchEntry"), searches[i]);
      run_for (SETTLE_MS);
    }
  for (gsize i = 0; i < G_N_ELEMENTS (groups); i++)
    {
      if (!gtk_widget_activate_action (GTK_WIDGET (view), "jobs.group", "s", groups[i]))
        g_error ("The Jobs page has no filters");
      run_for (SETTLE_MS);
    }
  report ("filter", settle (), "Jobs");
}

static void
report_memory (const char *field, const char *subject)
{
  g_autofree char *status = NULL;

  if (g_file_get_contents ("/proc/self/status", &status, NULL, NULL))
    report ("memory", g_ascii_strtod (strstr (status, field) + strlen (field), NULL) / 1024, subject);
}

static void
work (void)
{
  for (int page = 0; page < (int) G_N_ELEMENTS (pages); page++)
    {
      report ("open", open_page (page), pages[page]);
      time_scrolling (pages[page]);
      if (find (probe.window, "GtkColumnView"))
        time_sorting (pages[page]);
      if (page == JOBS_PAGE)
        time_filtering ();
    }
  report_memory ("VmRSS:", "at the end");
  report_memory ("VmHWM:", "at its peak");
}

static double
measure_cpu_percent (void)
{
  double began_ms = read_ms (CLOCK_MONOTONIC), used_ms = read_ms (CLOCK_PROCESS_CPUTIME_ID);

  run_for (IDLE_MS);
  return 100 * (read_ms (CLOCK_PROCESS_CPUTIME_ID) - used_ms) / (read_ms (CLOCK_MONOTONIC) - began_ms);
}

static void
idle (void)
{
  GdkToplevel *toplevel = GDK_TOPLEVEL (gtk_native_get_surface (GTK_NATIVE (probe.window)));

  for (int page = 0; page < (int) G_N_ELEMENTS (pages); page++)
    {
      open_page (page);
      report ("shown", measure_cpu_percent (), pages[page]);
    }
  open_page (0);
  /* To minimize a window, a window manager unmaps it; Xvfb has none. */
  g_spawn_command_line_async ("xdotool search --onlyvisible --name ^Gridhelm$ windowunmap", NULL);
  while (!(gdk_toplevel_get_state (toplevel) & GDK_TOPLEVEL_STATE_MINIMIZED))
    g_main_context_iteration (NULL, TRUE);
  settle ();
  report ("hidden", measure_cpu_percent (), "minimized");
}

static gboolean
run (gpointer data)
{
  const char *task = g_getenv ("PROBE_TASK");

  probe.clock = g_strcmp0 (g_getenv ("PROBE_CLOCK"), "cpu") == 0 ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC;
  probe.frames_ms = g_array_new (FALSE, FALSE, sizeof (double));
  g_main_context_set_poll_func (NULL, timed_poll);
  wait_until_usable ();
  if (g_strcmp0 (task, "sort") == 0)
    {
      settle ();
      time_sorting ("Jobs");
      time_filtering ();
    }
  else if (g_strcmp0 (task, "follow") == 0)
    {
      settle ();
      run_for (IDLE_MS / 2 + SETTLE_MS);
      report ("follow", settle (), "Jobs");
      time_scrolling ("Jobs");
      time_sorting ("Jobs");
      time_filtering ();
    }
  else if (g_strcmp0 (task, "work") == 0)
    work ();
  else if (g_strcmp0 (task, "idle") == 0)
    idle ();
  _exit (EXIT_SUCCESS);
}

__attribute__ ((constructor)) static void
start (void)
{
  g_unsetenv ("LD_PRELOAD");
  g_idle_add_full (G_PRIORITY_HIGH, run, NULL, NULL);
}
