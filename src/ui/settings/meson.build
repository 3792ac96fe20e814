ui_sources += files(
  'captions.c',
  'formula-editor.c',
  'object-dialog.c',
  'object-feed.c',
  'object-form.c',
  'object-list.c',
  'ranking.c',
  'setting-row.c',
  'settings-page.c',
  'weights.c',
)
