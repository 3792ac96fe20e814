ui_sources += files(
  'captions.c',
  'object-dialog.c',
  'object-feed.c',
  'object-form.c',
  'setting-row.c',
)
