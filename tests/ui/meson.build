if not get_option('console')
  subdir_done()
endif

foreach name : ['item-list', 'grid-model', 'draft']
  test('ui-' + name, executable('test-ui-' + name, 'test-@0@.c'.format(name), dependencies: ui_dep), protocol: 'tap')
endforeach

test('potfiles', find_program('../../po/update-potfiles'), args: '--check')
test('desktop-file', find_program('desktop-file-validate'), args: desktop_file)
test('metainfo', find_program('appstreamcli'), args: ['validate', '--no-net', metainfo_file])
