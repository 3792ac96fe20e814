ui_uses += ssh_dep
ui_sources += files(
  'bridge.c',
  'connect-dialog.c',
  'grids.c',
  'place.c',
  'question-dialog.c',
  'site-note.c',
  'site.c',
  'switcher.c',
  'tunnel.c',
)
