/* One setting: its title and help, a switch, list or entry, and any problem with its value.
 * Emits "commit" when the user is done with a change. */
#pragma once

#include "common/settings.h"
#include "ui/widgets/util.h"

#define HELM_TYPE_SETTING_ROW (helm_setting_row_get_type ())
G_DECLARE_FINAL_TYPE (HelmSettingRow, helm_setting_row, HELM, SETTING_ROW, AdwPreferencesRow)

/* With @instant, typed text gets an Apply button. */
HelmSettingRow *helm_setting_row_new (const HelmSetting *setting, gboolean instant);
const HelmSetting *helm_setting_row_get_setting (HelmSettingRow *self);
/* What holds the switch, list or entry. */
GtkWidget *helm_setting_row_get_controls (HelmSettingRow *self);
/* For a setting that is typed. */
GtkEditable *helm_setting_row_get_entry (HelmSettingRow *self);

/* What the master has. An edit in progress is left alone. */
void helm_setting_row_set_stored (HelmSettingRow *self, const char *value);
/* Shows the stored value again. */
void helm_setting_row_revert (HelmSettingRow *self);
const char *helm_setting_row_get_text (HelmSettingRow *self);
gboolean helm_setting_row_is_edited (HelmSettingRow *self);
/* NULL hides it, as does the next edit. */
void helm_setting_row_show_problem (HelmSettingRow *self, const char *problem);
