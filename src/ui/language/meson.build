catalogs = []
foreach language : fs.read(meson.project_source_root() / 'po/LINGUAS').split()
  catalogs += files(meson.project_source_root() / 'po' / language + '.po')
endforeach

ui_sources += files('format.c', 'messages.c', 'nesting.c', 'sentences.c')
master_formats = custom_target(
  input: catalogs,
  output: 'master-formats.inc',
  command: [find_program('list-formats'), '@INPUT@'],
  capture: true,
)
ui_sources += master_formats
