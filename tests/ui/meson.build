if not get_option('console')
  subdir_done()
endif

foreach name : ['item-list', 'grid-model', 'draft', 'pages']
  test('ui-' + name, executable('test-ui-' + name, 'test-@0@.c'.format(name), dependencies: ui_dep), protocol: 'tap')
endforeach

test('ui-sentences', executable('test-ui-sentences', 'test-sentences.c', master_formats, dependencies: ui_dep),
  args: meson.project_build_root() / 'po', depends: built_catalogs, protocol: 'tap')
test('translations', find_program('../../po/update'), args: '--check')
test('desktop-file', find_program('desktop-file-validate'), args: desktop_file)
test('metainfo', find_program('appstreamcli'), args: ['validate', '--no-net', metainfo_file])
