/* Adding, modifying and deleting whole objects. */
#include "config.h"

#include "cli/ctl/ctl.h"
#include "cli/ctl/requests.h"
#include "cli/qconf/qconf.h"
#include "common/host.h"

#include <fnmatch.h>

#define TEMPLATE_NAME "template"

static gboolean
request (const char *kind, const HelmForm *form, const char *name, GVariant *settings)
{
  g_autoptr (GError) error = NULL;

  return helm_objects_change (kind, form->noun, name, settings, &error) ||
         helm_qconf_complain ("error: %s", error->message);
}

/* In Grid Engine a queue's slots are enough to run more jobs than a host has processors. */
static void
warn_of_fewer_slots (const char *queue, GVariant *settings)
{
  g_autoptr (HelmTable) instances = NULL;
  const char *text;

  if (!g_variant_lookup (settings, "slots", "&s", &text) || strchr (text, '['))
    return;
  instances = helm_qconf_list_instances (queue);
  for (gsize i = 0; i < instances->n_rows; i++)
    {
      const HelmQueueRow *instance = helm_table_row (instances, HelmQueueRow, i);
      g_autoptr (GVariant) host = *instance->host ? helm_objects_find (HELM_NOUN_HOST, instance->host) : NULL;
      g_autoptr (HelmHostRow) row = host ? helm_cli_record (host, "row", helm_host_row_type ()) : NULL;

      if (row && row->slots < g_ascii_strtoll (text, NULL, 10))
        {
          helm_qconf_complain ("note: %s has %d slots over all queues; \"gridhelmctl host set %s slots=%s\" "
                               "gives it more",
                               row->name, (int) row->slots, row->name, text);
          return;
        }
    }
}

gboolean
helm_qconf_modify (const HelmForm *form, GVariant *object, char *const *entries, char *const *shown,
                   gboolean strict)
{
  const char *name = helm_dict_get_text (object, "name");
  g_autoptr (GPtrArray) losses = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GVariant) settings = helm_qconf_convert (form, entries, shown, losses);
  gboolean changes = settings && g_variant_n_children (settings) > 0;

  if (!settings)
    return FALSE;
  if (changes && g_str_equal (name, HELM_ALL_HOSTS))
    {
      g_ptr_array_add (losses, g_strdup ("hostlist (" HELM_ALL_HOSTS " always holds every host)"));
      changes = FALSE;
    }
  if (strict && losses->len > 0)
    return helm_qconf_complain ("denied: %s", (const char *) losses->pdata[0]);
  if (changes && !request ("object-set", form, name, settings))
    return FALSE;
  helm_qconf_print_losses (losses);
  if (form->kind == HELM_FORM_QUEUE)
    warn_of_fewer_slots (name, settings);
  return TRUE;
}

/* A host joins only by a connection to it, which is gridhelmctl's "host add". */
static gboolean
add_host (const char *name, GVariant *settings)
{
  g_autoptr (GPtrArray) args = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  HelmCtlLine line = { HELM_NOUN_HOST, "add" };
  const char *key, *value;
  GVariantIter iter;

  g_ptr_array_add (args, g_strdup (name));
  g_variant_iter_init (&iter, settings);
  while (g_variant_iter_next (&iter, "{&s&s}", &key, &value))
    if (g_str_equal (key, "ssh_config"))
      line.options[HELM_CTL_SSH_CONFIG] = value;
    else
      g_ptr_array_add (args, g_strconcat (key, "=", value, NULL));
  line.args = (const char *const *) args->pdata;
  return helm_ctl_host_add (&line) == EXIT_SUCCESS;
}

static gboolean
add (const HelmForm *form, const char *name, char *const *entries, char *const *shown)
{
  g_autoptr (GPtrArray) losses = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GVariant) settings = NULL;

  if (g_ascii_strcasecmp (name, TEMPLATE_NAME) == 0)
    return helm_qconf_complain ("Keyword (\"TEMPLATE\") not allowed as objectname");
  if (!(settings = helm_qconf_convert (form, entries, shown, losses)) ||
      !(form->kind == HELM_FORM_HOST ? add_host (name, settings)
                                     : request ("object-add", form, name, settings)))
    return FALSE;
  helm_qconf_print_losses (losses);
  if (form->kind == HELM_FORM_QUEUE)
    warn_of_fewer_slots (name, settings);
  helm_qconf_announce (stderr, "added", name, "to", form->title);
  return TRUE;
}

static gboolean
modify (const HelmForm *form, GVariant *object, char *const *entries, char *const *shown)
{
  if (!helm_qconf_modify (form, object, entries, shown, FALSE))
    return FALSE;
  if (form->kind == HELM_FORM_SCHEDULER)
    helm_qconf_complain ("changed scheduler configuration");
  else
    helm_qconf_announce (stderr, "modified", helm_dict_get_text (object, "name"), "in", form->title);
  return TRUE;
}

static gboolean
is_adding (const HelmQconfCall *call)
{
  /* Every host has a configuration already. */
  return g_ascii_tolower (call->option[1]) == 'a' && call->form->kind != HELM_FORM_CONFIG;
}

static gboolean
deny_existing (const HelmForm *form, const char *name)
{
  return helm_qconf_complain ("%s \"%s\" already exists", form->title, name);
}

/* A site names its hosts with their domain. */
static GVariant *
find_for_file (const HelmForm *form, const char *name)
{
  g_autofree char *short_name = g_strndup (name, strcspn (name, "."));
  GVariant *object = helm_form_find (form, name);

  return object || form->noun != HELM_NOUN_HOST ? object : helm_form_find (form, short_name);
}

/* Only the fixed fields of a template count as shown: a file's values are all meant as they stand. */
static GStrv
describe_fixed_fields (const HelmForm *form)
{
  g_autoptr (GVariant) template = helm_form_template (form, TEMPLATE_NAME);
  g_auto (GStrv) entries = helm_form_describe (form, template);
  g_autoptr (GStrvBuilder) fixed = g_strv_builder_new ();

  for (char **entry = entries; *entry; entry++)
    {
      g_autofree char *name = NULL;

      helm_pair_split (*entry, &name);
      if (!helm_setting_find (form->noun, name, NULL))
        g_strv_builder_add (fixed, *entry);
    }
  return g_strv_builder_end (fixed);
}

static const char *
name_in (const HelmForm *form, char *const *entries)
{
  const char *name = helm_pairs_get (entries, form->name_key);

  if (!name)
    helm_qconf_complain ("error: required attribute \"%s\" is missing", form->name_key);
  return name;
}

static gboolean
load_file (const HelmQconfCall *call, const char *path)
{
  g_auto (GStrv) entries = helm_qconf_read_entries (path);
  g_autofree char *file_name = g_path_get_basename (path);
  const char *name = file_name;
  g_autoptr (GVariant) object = NULL;
  g_auto (GStrv) shown = NULL;
  const HelmForm *form;

  if (!entries || (call->form->name_key && !(name = name_in (call->form, entries))))
    return FALSE;
  form = helm_form_for (call->form, name);
  object = find_for_file (form, name);
  if (object && is_adding (call) && !g_str_equal (name, HELM_ALL_HOSTS))
    return deny_existing (form, name);
  if (!object && form->kind == HELM_FORM_HOST_CONFIG)
    return helm_qconf_complain ("error: the file must be named \"global\" or after a host, not \"%s\"", name);
  if (!object && !is_adding (call))
    return helm_qconf_deny_unknown (form, name);

  shown = object ? helm_form_describe (form, object) : describe_fixed_fields (form);
  return object ? modify (form, object, entries, shown) : add (form, name, entries, shown);
}

gboolean
helm_qconf_load (const HelmQconfCall *call)
{
  g_auto (GStrv) paths = NULL;
  gboolean ok = TRUE;

  if (call->form->kind != HELM_FORM_CONFIG)
    return load_file (call, call->args[0]);
  paths = g_strsplit (call->args[0], ",", -1);
  for (char **path = paths; *path; path++)
    ok &= load_file (call, *path);
  return ok;
}

typedef struct
{
  const HelmForm *form;
  GVariant *object; /* NULL when adding */
  char *const *shown;
} Edit;

static gboolean
apply_edit (const char *path, gconstpointer data)
{
  const Edit *edit = data;
  g_auto (GStrv) entries = helm_qconf_read_entries (path);
  const char *name = NULL;

  if (!entries || (edit->form->name_key && !(name = name_in (edit->form, entries))))
    return FALSE;
  if (!edit->object)
    return name && add (edit->form, name, entries, edit->shown);
  if (name && !g_str_equal (name, helm_dict_get_text (edit->object, "name")))
    return helm_qconf_complain ("error: a %s cannot be renamed", edit->form->title);
  return modify (edit->form, edit->object, entries, edit->shown);
}

static gboolean
edit_object (const HelmQconfCall *call, const char *name)
{
  const HelmForm *form = is_adding (call) ? call->form : helm_form_for (call->form, name);
  g_autoptr (GVariant) object = helm_form_find (form, name);
  g_autoptr (GVariant) template = helm_form_template (form, name);
  g_auto (GStrv) shown = NULL;
  g_autofree char *text = NULL;

  if (object && is_adding (call))
    return deny_existing (form, name);
  if (!object && !is_adding (call))
    return helm_qconf_complain_unknown (form, name);
  shown = helm_form_describe (form, object ? object : template);
  text = helm_form_format (form, shown);
  return helm_qconf_run_editor (text, apply_edit, &(Edit){ form, object, shown });
}

gboolean
helm_qconf_edit (const HelmQconfCall *call)
{
  const char *fallback = is_adding (call) ? TEMPLATE_NAME : HELM_CONFIG_NAME;
  g_auto (GStrv) names = g_strsplit (call->args[0] ? call->args[0] : fallback, ",", -1);
  gboolean ok = TRUE;

  for (char **name = names; *name; name++)
    ok &= edit_object (call, *name);
  return ok;
}

static gboolean
delete_object (const HelmForm *form, const char *name)
{
  g_autoptr (GVariant) object = helm_form_find (form, name);
  g_autoptr (GVariant) row = object ? g_variant_lookup_value (object, "row", G_VARIANT_TYPE_VARDICT) : NULL;
  gboolean ok;

  if (!object)
    return helm_qconf_complain ("denied: %s \"%s\" does not exist", form->title, name);
  if (form->noun == HELM_NOUN_CONFIG || g_str_equal (name, HELM_ALL_HOSTS))
    return helm_qconf_complain ("denied: \"%s\" cannot be deleted", name);

  if (form->kind == HELM_FORM_HOST_CONFIG)
    ok = request ("object-set", form, name, g_variant_new_parsed ("{'load_sensor': ''}"));
  else if (row && helm_dict_get_int (row, "slots_used") > 0)
    ok = helm_qconf_complain ("denied: jobs run on \"%s\"; \"gridhelmctl host remove\" deletes them too",
                              name);
  else
    ok = request ("object-remove", form, name, NULL);
  if (ok)
    helm_qconf_announce (stderr, "removed", name, "from",
                         form->kind == HELM_FORM_HOSTGROUP ? "host group entry" : form->title);
  return ok;
}

static gboolean
delete_queues (const HelmForm *form, const char *pattern)
{
  g_auto (GStrv) queues = helm_qconf_list_names (HELM_NOUN_QUEUE);
  gboolean found = FALSE;
  gboolean ok = TRUE;

  for (char **queue = queues; *queue; queue++)
    if (fnmatch (pattern, *queue, 0) == 0)
      {
        found = TRUE;
        ok &= delete_object (form, *queue);
      }
  return found ? ok : helm_qconf_deny_unknown (form, pattern);
}

gboolean
helm_qconf_delete (const HelmQconfCall *call)
{
  g_auto (GStrv) names = helm_split_list (call->args[0]);
  gboolean ok = TRUE;

  for (char **name = names; *name; name++)
    if (call->form->kind == HELM_FORM_QUEUE)
      ok &= delete_queues (call->form, *name);
    else
      ok &= delete_object (helm_form_for (call->form, *name), *name);
  return ok;
}

/* -as and -ah, which set-up scripts run: every host of the grid may submit and administer. */
gboolean
helm_qconf_admit (const HelmQconfCall *call)
{
  g_auto (GStrv) names = helm_split_list (call->args[0]);
  gboolean ok = TRUE;

  for (char **name = names; *name; name++)
    {
      g_autoptr (GVariant) host = find_for_file (call->form, *name);

      if (host)
        helm_qconf_complain ("%s \"%s\" already exists",
                             g_str_equal (call->option, "-as") ? "submithost" : "adminhost", *name);
      else
        ok = helm_qconf_deny_unknown (call->form, *name);
    }
  return ok;
}
