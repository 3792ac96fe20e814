#include "config.h"

#include "common/error.h"
#include "common/text.h"
#include "ui/jobs/output-view.h"
#include "ui/model/status.h"

#include <glib/gi18n-lib.h>

#define TAIL_BYTES (128 << 10)
#define FOLLOW_MS 100
#define RETRY_MS 1000

struct _HelmOutputView
{
  HelmItemView parent_instance;
  GtkStack *stack;
  GtkLabel *notice;
  GtkTextView *text;
  GtkAdjustment *scroll;
  GtkLabel *footer;
  GtkTextMark *end;
  gboolean errors;
  GCancellable *reading;
  guint timer_id;
  gint64 state;        /* of the job when reading began */
  char *path;          /* NULL until something is read */
  gint64 offset;       /* of the first byte that is not shown yet */
  GString *unfinished; /* the start of a character whose end is not yet read */
};

G_DEFINE_FINAL_TYPE (HelmOutputView, helm_output_view, HELM_TYPE_ITEM_VIEW)

enum
{
  PROP_ERRORS = 1
};

static void read_more (gpointer data);

static void
stop (HelmOutputView *self)
{
  helm_cancel (&self->reading);
  g_clear_handle_id (&self->timer_id, g_source_remove);
}

static void
forget (HelmOutputView *self)
{
  g_clear_pointer (&self->path, g_free);
  g_string_truncate (self->unfinished, 0);
  gtk_text_buffer_set_text (gtk_text_view_get_buffer (self->text), "", 0);
  helm_label_show (self->footer, NULL);
}

static void
show_notice (HelmOutputView *self, const char *notice)
{
  gboolean has_text = gtk_text_buffer_get_char_count (gtk_text_view_get_buffer (self->text)) > 0;

  helm_label_show (self->notice, notice);
  gtk_stack_set_visible_child_name (self->stack, has_text ? "text" : "notice");
}

static char *
take_text (GString *bytes)
{
  const char *end = bytes->str + bytes->len;
  const char *last = g_utf8_find_prev_char (bytes->str, end);
  gssize length =
      (last && g_utf8_get_char_validated (last, end - last) == (gunichar) -2 ? last : end) - bytes->str;
  char *text = g_utf8_make_valid (bytes->str, length);

  g_string_erase (bytes, 0, length);
  return text;
}

static void
append (HelmOutputView *self, const char *bytes, gsize length)
{
  GtkTextBuffer *buffer = gtk_text_view_get_buffer (self->text);
  gboolean at_end =
      gtk_adjustment_get_value (self->scroll) + 1.5 * gtk_adjustment_get_page_size (self->scroll) >=
      gtk_adjustment_get_upper (self->scroll);
  gboolean first = gtk_text_buffer_get_char_count (buffer) == 0;
  g_autofree char *text = take_text (g_string_append_len (self->unfinished, bytes, (gssize) length));
  GtkTextIter start, end;

  gtk_text_buffer_get_end_iter (buffer, &end);
  gtk_text_buffer_insert (buffer, &end, text, -1);
  gtk_text_buffer_get_start_iter (buffer, &start);
  gtk_text_buffer_get_iter_at_offset (buffer, &end,
                                      MAX (gtk_text_buffer_get_char_count (buffer) - TAIL_BYTES, 0));
  gtk_text_buffer_delete (buffer, &start, &end);
  if (at_end || first)
    gtk_text_view_scroll_mark_onscreen (self->text, self->end);
}

static void
show_footer (HelmOutputView *self, gint64 size)
{
  g_autofree char *name = g_filename_display_name (self->path);
  g_autofree char *amount = g_format_size (size);
  /* Translators: a file's path, then its size. */
  g_autofree char *tail = g_strdup_printf (_ ("The end of %s (%s)"), name, amount);

  helm_label_show (self->footer, size > TAIL_BYTES ? tail : name);
}

static void
on_output (GVariant *body, const GError *error, gpointer data)
{
  HelmOutputView *self = data;
  gboolean final = helm_job_state_is_final (self->state);
  g_autoptr (GVariant) chunk = NULL;
  const char *path;
  gint64 offset, size;

  if (error)
    {
      show_notice (self, error->message);
      if (!final || g_error_matches (error, HELM_ERROR, HELM_ERROR_UNREACHABLE))
        self->timer_id = g_timeout_add_once (RETRY_MS, read_more, self);
      return;
    }
  chunk = g_variant_lookup_value (body, "data", G_VARIANT_TYPE_BYTESTRING);
  path = helm_or_empty (helm_dict_get_string (body, "path"));
  offset = helm_dict_get_int (body, "offset");
  size = helm_dict_get_int (body, "size");

  /* Another task's file, a truncated one, or one that grows faster than it is read: start at its end again.
   */
  if (self->path &&
      (!g_str_equal (path, self->path) || size < self->offset || size - self->offset > TAIL_BYTES))
    {
      g_clear_pointer (&self->path, g_free);
      self->timer_id = g_timeout_add_once (FOLLOW_MS, read_more, self);
      return;
    }
  if (!self->path)
    {
      forget (self);
      self->path = g_strdup (path);
    }
  self->offset = offset;
  if (chunk && g_variant_get_size (chunk) > 0)
    {
      append (self, g_variant_get_data (chunk), g_variant_get_size (chunk));
      self->offset += (gint64) g_variant_get_size (chunk);
    }
  show_footer (self, size);
  show_notice (self, final ? _ ("The job wrote nothing here.") : _ ("The job has written nothing here yet."));
  if (!final)
    self->timer_id = g_timeout_add_once (FOLLOW_MS, read_more, self);
}

static void
read_more (gpointer data)
{
  HelmOutputView *self = data;
  const HelmJobRow *job = helm_item_view_get_row (self);
  GVariant *body = helm_dict_new (
      "id", g_variant_new_int64 (job->id), "task", g_variant_new_int64 (helm_job_get_task (job)), "stderr",
      g_variant_new_boolean (self->errors), "offset",
      g_variant_new_int64 (self->path ? self->offset : -TAIL_BYTES), "length",
      g_variant_new_int64 (TAIL_BYTES), "wait",
      g_variant_new_boolean (self->path && !helm_job_state_is_final (self->state)), NULL);

  self->timer_id = 0;
  helm_uplink_call (helm_grid_model_get_uplink (helm_item_view_get_grid (self)), "job-output", body,
                    helm_cancel_and_renew (&self->reading), on_output, self);
}

static void
follow (HelmOutputView *self)
{
  const HelmJobRow *job = helm_item_view_get_row (self);

  if (!job || !gtk_widget_get_mapped (GTK_WIDGET (self)) || (self->reading && self->state == job->state))
    return;
  stop (self);
  self->state = job->state;
  if (job->started_ms || job->n_done + job->n_failed > 0)
    read_more (self);
  else
    show_notice (self, helm_job_state_is_final (job->state) ? _ ("The job never started.")
                                                            : _ ("The job has not started yet."));
}

static void
helm_output_view_refresh (HelmItemView *view, gconstpointer row)
{
  follow (HELM_OUTPUT_VIEW (view));
}

static void
helm_output_view_bind (HelmItemView *view, gconstpointer row)
{
  forget (HELM_OUTPUT_VIEW (view));
  show_notice (HELM_OUTPUT_VIEW (view), NULL);
}

static void
helm_output_view_unbind (HelmItemView *view, gconstpointer row)
{
  stop (HELM_OUTPUT_VIEW (view));
}

static void
helm_output_view_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  HelmOutputView *self = HELM_OUTPUT_VIEW (object);

  self->errors = g_value_get_boolean (value);
  helm_widget_set_accessible_name (self->text, "%s",
                                   self->errors ? _ ("Error output") : _ ("Standard output"));
}

static void
helm_output_view_finalize (GObject *object)
{
  HelmOutputView *self = HELM_OUTPUT_VIEW (object);

  g_free (self->path);
  g_string_free (self->unfinished, TRUE);
  G_OBJECT_CLASS (helm_output_view_parent_class)->finalize (object);
}

static void
helm_output_view_class_init (HelmOutputViewClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  HelmItemViewClass *view_class = HELM_ITEM_VIEW_CLASS (klass);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  object_class->set_property = helm_output_view_set_property;
  object_class->finalize = helm_output_view_finalize;
  view_class->bind = helm_output_view_bind;
  view_class->unbind = helm_output_view_unbind;
  view_class->refresh = helm_output_view_refresh;
  g_object_class_install_property (
      object_class, PROP_ERRORS,
      g_param_spec_boolean ("errors", NULL, NULL, FALSE,
                            G_PARAM_WRITABLE | G_PARAM_CONSTRUCT | G_PARAM_STATIC_STRINGS));
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("output-view"));
  gtk_widget_class_bind_template_child (widget_class, HelmOutputView, stack);
  gtk_widget_class_bind_template_child (widget_class, HelmOutputView, notice);
  gtk_widget_class_bind_template_child (widget_class, HelmOutputView, text);
  gtk_widget_class_bind_template_child (widget_class, HelmOutputView, footer);
  gtk_widget_class_bind_template_callback (widget_class, follow);
  gtk_widget_class_bind_template_callback (widget_class, stop);
}

static void
helm_output_view_init (HelmOutputView *self)
{
  GtkTextIter end;

  gtk_widget_init_template (GTK_WIDGET (self));
  self->unfinished = g_string_new (NULL);
  self->scroll = gtk_scrollable_get_vadjustment (GTK_SCROLLABLE (self->text));
  gtk_text_buffer_get_end_iter (gtk_text_view_get_buffer (self->text), &end);
  self->end = gtk_text_buffer_create_mark (gtk_text_view_get_buffer (self->text), NULL, &end, FALSE);
}
