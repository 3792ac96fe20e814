foreach name : ['access', 'accounts', 'dialects', 'findings', 'network', 'series', 'suspicion', 'tasks', 'trees']
  test('backend-' + name,
    executable('test-backend-' + name, 'test-@0@.c'.format(name), dependencies: backend_dep),
    protocol: 'tap',
  )
endforeach
