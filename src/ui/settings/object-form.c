#include "config.h"

#include "common/error.h"
#include "common/text.h"
#include "ui/lending/week-editor.h"
#include "ui/roles/rights.h"
#include "ui/settings/captions.h"
#include "ui/settings/object-form.h"
#include "ui/settings/setting-row.h"

struct _HelmObjectForm
{
  GtkBox parent_instance;
  HelmGridModel *grid;
  HelmNoun noun;
  char *name;
  gboolean instant;
  GPtrArray *rows;
  HelmObjectFeed *feed;
  GCancellable *cancellable;
};

G_DEFINE_FINAL_TYPE (HelmObjectForm, helm_object_form, GTK_TYPE_BOX)

static guint saved_signal, refused_signal;

static const char *
get_key (HelmSettingRow *row)
{
  return helm_setting_row_get_setting (row)->name;
}

static void
on_objects (gpointer widget, GVariant *objects, const GError *error)
{
  HelmObjectForm *self = widget;
  g_autoptr (GVariant) object =
      objects && g_variant_n_children (objects) > 0 ? g_variant_get_child_value (objects, 0) : NULL;

  if (error)
    g_signal_emit (self, refused_signal, 0, error->message);
  for (guint i = 0; object && i < self->rows->len; i++)
    helm_setting_row_set_stored (self->rows->pdata[i],
                                 helm_listed_object_get (object, get_key (self->rows->pdata[i])));
}

static void
blame (HelmSettingRow *row, const char *problem)
{
  helm_setting_row_show_problem (row, problem);
  gtk_widget_grab_focus (GTK_WIDGET (row));
}

static gboolean
add_value (GVariantBuilder *settings, HelmSettingRow *row)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *value =
      helm_setting_parse (helm_setting_row_get_setting (row), helm_setting_row_get_text (row), &error);

  if (value)
    g_variant_builder_add (settings, "{ss}", get_key (row), helm_setting_row_get_text (row));
  else
    blame (row, error->message);
  return value != NULL;
}

static void
on_row_saved (GVariant *body, const GError *error, gpointer row)
{
  g_autofree char *value =
      helm_setting_parse (helm_setting_row_get_setting (row), helm_setting_row_get_text (row), NULL);

  if (error)
    helm_setting_row_show_problem (row, error->message);
  else if (value)
    {
      helm_setting_row_set_stored (row, value);
      helm_setting_row_revert (row);
    }
}

static void
on_commit (HelmObjectForm *self, HelmSettingRow *row)
{
  g_auto (GVariantBuilder) settings = G_VARIANT_BUILDER_INIT ((const GVariantType *) "a{ss}");

  if (!self->instant)
    gtk_widget_activate_default (GTK_WIDGET (self));
  else if (add_value (&settings, row))
    helm_uplink_call (helm_grid_model_get_uplink (self->grid), "object-set",
                      helm_object_request_new (self->noun, self->name, g_variant_builder_end (&settings)),
                      self->cancellable, on_row_saved, row);
}

static gboolean
mentions (const char *message, const char *word)
{
  g_autofree char *escaped = g_regex_escape_string (word, -1);
  g_autofree char *pattern = g_strdup_printf ("(?<![A-Za-z0-9_])%s(?![A-Za-z0-9_])", escaped);

  return *word && g_regex_match_simple (pattern, message, 0, 0);
}

/* The edited row that @message names, or else the one whose text it quotes. */
static HelmSettingRow *
find_culprit (HelmObjectForm *self, const char *message)
{
  HelmSettingRow *quoted = NULL;

  for (guint i = 0; i < self->rows->len; i++)
    {
      HelmSettingRow *row = self->rows->pdata[i];
      g_auto (GStrv) words = g_strsplit_set (helm_setting_row_get_text (row), " ,=[]", -1);

      if (!helm_setting_row_is_edited (row))
        continue;
      if (mentions (message, get_key (row)))
        return row;
      for (char **word = words; !quoted && *word; word++)
        {
          g_autofree char *quotation = g_strdup_printf ("“%s”", *word);

          quoted = strstr (message, quotation) ? row : NULL;
        }
    }
  return quoted;
}

static void
on_saved (GVariant *body, const GError *error, gpointer data)
{
  HelmObjectForm *self = data;
  gboolean about_value = error && (error->code == HELM_ERROR_INVALID || error->code == HELM_ERROR_NOT_FOUND);
  HelmSettingRow *culprit = about_value ? find_culprit (self, error->message) : NULL;

  if (culprit)
    blame (culprit, error->message);
  else if (error)
    g_signal_emit (self, refused_signal, 0, error->message);
  else
    g_signal_emit (self, saved_signal, 0);
}

void
helm_object_form_save (HelmObjectForm *self, const char *new_name)
{
  g_auto (GVariantBuilder) settings = G_VARIANT_BUILDER_INIT ((const GVariantType *) "a{ss}");
  gboolean valid = TRUE;

  /* Backwards, so that the first bad one keeps the focus. */
  for (guint i = self->rows->len; i-- > 0;)
    if (new_name || helm_setting_row_is_edited (self->rows->pdata[i]))
      valid &= add_value (&settings, self->rows->pdata[i]);
  if (valid)
    helm_uplink_call (helm_grid_model_get_uplink (self->grid), new_name ? "object-add" : "object-set",
                      helm_object_request_new (self->noun, new_name ? new_name : self->name,
                                               g_variant_builder_end (&settings)),
                      self->cancellable, on_saved, self);
}

static int
compare_rows (gconstpointer a, gconstpointer b)
{
  return (int) helm_setting_get_caption (helm_setting_row_get_setting (*(HelmSettingRow *const *) a)).place -
         (int) helm_setting_get_caption (helm_setting_row_get_setting (*(HelmSettingRow *const *) b)).place;
}

static void
add_rows (HelmObjectForm *self)
{
  AdwPreferencesGroup *group = NULL;

  for (const HelmSetting *setting = helm_settings (); setting->name; setting++)
    if (setting->noun == self->noun)
      g_ptr_array_add (self->rows, helm_setting_row_new (setting, self->instant));
  g_ptr_array_sort (self->rows, compare_rows);
  for (guint i = 0; i < self->rows->len; i++)
    {
      const char *section =
          helm_setting_get_caption (helm_setting_row_get_setting (self->rows->pdata[i])).section;

      if (!group || !g_str_equal (adw_preferences_group_get_title (group), section))
        {
          group = g_object_new (ADW_TYPE_PREFERENCES_GROUP, "title", section, NULL);
          gtk_box_append (GTK_BOX (self), GTK_WIDGET (group));
        }
      adw_preferences_group_add (group, self->rows->pdata[i]);
      helm_widget_require (helm_setting_row_get_controls (self->rows->pdata[i]), self->grid, "object-set");
      g_signal_connect_swapped (self->rows->pdata[i], "commit", G_CALLBACK (on_commit), self);
    }
}

HelmObjectForm *
helm_object_form_new (HelmGridModel *grid, HelmNoun noun, const char *name, gboolean instant)
{
  HelmObjectForm *self =
      g_object_new (HELM_TYPE_OBJECT_FORM, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", 24, NULL);

  self->grid = g_object_ref (grid);
  self->noun = noun;
  self->name = g_strdup (name);
  self->instant = instant;
  add_rows (self);
  if (noun == HELM_NOUN_CALENDAR)
    gtk_box_prepend (GTK_BOX (self),
                     helm_week_editor_new (helm_setting_row_get_entry (self->rows->pdata[0])));
  if (name)
    self->feed = helm_object_feed_new (grid, self, noun, name, on_objects);
  return self;
}

static void
helm_object_form_dispose (GObject *object)
{
  HelmObjectForm *self = HELM_OBJECT_FORM (object);

  helm_cancel (&self->cancellable);
  g_clear_pointer (&self->feed, helm_object_feed_free);
  g_clear_pointer (&self->rows, g_ptr_array_unref);
  g_clear_pointer (&self->name, g_free);
  g_clear_object (&self->grid);
  G_OBJECT_CLASS (helm_object_form_parent_class)->dispose (object);
}

static void
helm_object_form_class_init (HelmObjectFormClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = helm_object_form_dispose;
  saved_signal =
      g_signal_new ("saved", HELM_TYPE_OBJECT_FORM, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  refused_signal = g_signal_new ("refused", HELM_TYPE_OBJECT_FORM, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                 G_TYPE_NONE, 1, G_TYPE_STRING);
}

static void
helm_object_form_init (HelmObjectForm *self)
{
  self->rows = g_ptr_array_new ();
  self->cancellable = g_cancellable_new ();
}
