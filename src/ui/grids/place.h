/* Where a grid is, and the list of those that the user knows. */
#pragma once

#include "common/record.h"

#define HELM_PLACE_FIELDS(FIELD)                                          \
  FIELD (TEXT, address)      /* [USER@]HOST, or NULL for this computer */ \
  FIELD (STRING, grid)       /* NULL for the other machine's usual one */ \
  FIELD (STRING, ssh_config) /* as for "ssh -F", or NULL */               \
  FIELD (STRING, folder)     /* of Gridhelm's programs there; NULL to search */
HELM_DECLARE_RECORD (HelmPlace, helm_place, HELM_PLACE_FIELDS)

/* The grid that GRIDHELM_GRID names, if @grid is NULL. */
HelmPlace *helm_place_new_local (const char *grid, GError **error);
/* Reads [USER@]HOST[/GRID]. */
HelmPlace *helm_place_new_remote (const char *text, GError **error);

/* "user@head/grid", or a local grid's name. */
char *helm_place_dup_name (const HelmPlace *self);
/* Whether both are one grid, however it is reached. */
gboolean helm_place_equal (const HelmPlace *self, const HelmPlace *other);

/* The grids of this computer, and then the saved ones. */
GPtrArray *helm_places_list (void);
gboolean helm_places_save (const HelmPlace *place, GError **error);
gboolean helm_places_forget (const HelmPlace *place, GError **error);
/* Takes what @self leaves open about the way there from the saved grid of the same name. */
void helm_place_recall (HelmPlace *self);
