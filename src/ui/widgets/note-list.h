/* A short boxed list of states with two lines of text, which is refilled in place so that the focus stays. */
#pragma once

#include "ui/model/status.h"
#include "ui/widgets/util.h"

#define HELM_TYPE_NOTE_LIST (helm_note_list_get_type ())
G_DECLARE_FINAL_TYPE (HelmNoteList, helm_note_list, HELM, NOTE_LIST, AdwBin)

/* Add the rows anew, then end; @placeholder shows if there were none. A row with an @action can be activated.
 */
void helm_note_list_add (HelmNoteList *self, HelmStatus status, const char *title, const char *subtitle,
                         const char *action, GVariant *target);
void helm_note_list_end (HelmNoteList *self, const char *placeholder);
