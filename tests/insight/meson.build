foreach name, uses : { 'model': backend_dep, 'causes': backend_dep, 'observer': [agent_dep, glib_dep] }
  test('insight-' + name,
    executable('test-insight-' + name, 'test-@0@.c'.format(name), dependencies: uses),
    protocol: 'tap',
  )
endforeach
