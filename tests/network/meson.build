foreach name : ['least-squares']
  test('network-' + name,
    executable('test-network-' + name, 'test-@0@.c'.format(name), dependencies: backend_dep),
    args: ['--seed', 'R02S00000001000000020000000300000004'],
    protocol: 'tap',
  )
endforeach
