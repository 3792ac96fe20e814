staging_sources = files(
  '../store/parcels.c',
  'couriers.c',
  'depot.c',
  'parcels.c',
  'staging.c',
  'vault.c',
)
