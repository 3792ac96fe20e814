ui_sources += files(
  'abilities.c',
  'attach-dialog.c',
  'login.c',
  'monitor-row.c',
  'stale-banner.c',
)
