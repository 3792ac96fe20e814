/* Short titles and sections for the settings table. A setting that has none still shows, under its name. */
#pragma once

#include "common/settings.h"

typedef struct
{
  const char *section; /* translated; may be empty */
  const char *title;   /* translated */
  guint place;         /* in the order for showing */
} HelmCaption;

HelmCaption helm_setting_get_caption (const HelmSetting *setting);
