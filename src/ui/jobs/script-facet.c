#include "config.h"

#include "ui/jobs/script-facet.h"
#include "ui/widgets/script-view.h"

#include <glib/gi18n-lib.h>

struct _HelmScriptFacet
{
  HelmJobFacet parent_instance;
  GtkTextView *view;
};

G_DEFINE_FINAL_TYPE (HelmScriptFacet, helm_script_facet, HELM_TYPE_JOB_FACET)

static GtkWidget *
build (HelmJobFacet *facet)
{
  HelmScriptFacet *self = HELM_SCRIPT_FACET (facet);

  self->view = helm_script_view_new ();
  gtk_text_view_set_editable (self->view, FALSE);
  return g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", self->view, NULL);
}

static const char *
show (HelmJobFacet *facet, const HelmJobRow *job, GVariant *reply)
{
  g_autoptr (HelmJobSpec) spec = helm_dict_dup_record (reply, "spec", helm_job_spec_type (), NULL);
  g_autofree char *text = NULL;

  if (!spec || !spec->script)
    return spec && spec->binary ? _ ("The job runs a program, not a script.")
                                : _ ("The script is no longer kept.");
  if (g_bytes_get_size (spec->script) > HELM_MAX_SHOWN_SCRIPT_BYTES)
    return _ ("The script is too long to show.");
  text = g_utf8_make_valid (g_bytes_get_data (spec->script, NULL), (gssize) g_bytes_get_size (spec->script));
  helm_script_view_load (HELM_SCRIPT_FACET (facet)->view, job->name, text);
  return NULL;
}

static void
helm_script_facet_class_init (HelmScriptFacetClass *klass)
{
  HELM_JOB_FACET_CLASS (klass)->request = "job-show";
  HELM_JOB_FACET_CLASS (klass)->payload = TRUE;
  HELM_JOB_FACET_CLASS (klass)->build = build;
  HELM_JOB_FACET_CLASS (klass)->show = show;
}

static void
helm_script_facet_init (HelmScriptFacet *self)
{
}
