/* Parcels in the store. Their content is in the depot. */
#pragma once

#include "backend/store/store.h"
#include "common/job.h"
#include "common/staging/delivery.h"

/* @wishes is what the job asked to have back. It is kept because a parcel may outlast its job's record. */
void helm_store_add_parcel (HelmStore *self, const HelmParcel *parcel, const HelmJobSpec *wishes);
void helm_store_update_parcel (HelmStore *self, const HelmParcel *parcel);
void helm_store_remove_parcel (HelmStore *self, const char *name);

/* NULL if there is none. @wishes may be NULL, and is otherwise set for a parcel that is found. */
HelmParcel *helm_store_load_parcel (HelmStore *self, const char *name, HelmJobSpec **wishes);
/* Oldest first; everybody's if @owner is NULL. */
GPtrArray *helm_store_load_parcels (HelmStore *self, const char *owner);
