#include "backend/store/parcels.h"
#include "backend/store/sql.h"

void
helm_store_add_parcel (HelmStore *self, const HelmParcel *parcel, const HelmJobSpec *wishes)
{
  helm_sql_write (self, "INSERT OR REPLACE INTO parcels (name, owner, data, wishes) VALUES (?, ?, ?, ?)",
                  "ssvv", parcel->name, parcel->owner, helm_parcel_pack (parcel),
                  helm_job_spec_pack (wishes));
}

void
helm_store_update_parcel (HelmStore *self, const HelmParcel *parcel)
{
  helm_sql_write (self, "UPDATE parcels SET data = ? WHERE name = ?", "vs", helm_parcel_pack (parcel),
                  parcel->name);
}

void
helm_store_remove_parcel (HelmStore *self, const char *name)
{
  helm_sql_write (self, "DELETE FROM parcels WHERE name = ?", "s", name);
}

HelmParcel *
helm_store_load_parcel (HelmStore *self, const char *name, HelmJobSpec **wishes)
{
  g_auto (HelmQuery) query =
      helm_sql_query (self, "SELECT data, wishes FROM parcels WHERE name = ?", "s", name);
  HelmParcel *parcel =
      helm_query_next (&query) ? helm_query_dup_record (&query, 0, helm_parcel_type ()) : NULL;

  if (parcel && wishes && !(*wishes = helm_query_dup_record (&query, 1, helm_job_spec_type ())))
    *wishes = helm_job_spec_new ();
  return parcel;
}

GPtrArray *
helm_store_load_parcels (HelmStore *self, const char *owner)
{
  g_auto (HelmQuery) query = helm_sql_query (
      self, "SELECT data FROM parcels WHERE ?1 IS NULL OR owner = ?1 ORDER BY rowid", "s", owner);
  GPtrArray *parcels = g_ptr_array_new_with_free_func ((GDestroyNotify) helm_parcel_free);

  while (helm_query_next (&query))
    {
      HelmParcel *parcel = helm_query_dup_record (&query, 0, helm_parcel_type ());

      if (parcel)
        g_ptr_array_add (parcels, parcel);
    }
  return parcels;
}
