# The seed is fixed here. Run by hand, each test draws a new one and prints it.
foreach name : ['catalog', 'channel', 'host-names', 'machine-file', 'paths', 'quantity', 'ranges', 'record',
                'settings', 'ssh-config', 'staging', 'streams', 'text']
  test('common-' + name,
    executable('test-common-' + name, 'test-' + name + '.c', dependencies: [common_dep, glib_dep, crypto_dep]),
    args: ['--tap', '--seed=R02S0123456789abcdef0123456789abcdef'],
    protocol: 'tap',
    suite: 'common',
  )
endforeach
