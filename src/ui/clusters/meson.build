ui_sources += files(
  'abilities.c',
)
