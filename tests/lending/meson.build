# The seed is fixed here. Run by hand, each test draws a new one and prints it.
foreach name, uses : {
  'calendar': common_dep,
  'hearsay': backend_dep,
  'placement': scheduler_rig_dep,
  'presence': agent_dep,
}
  test('lending-' + name,
    executable('test-lending-' + name, 'test-' + name + '.c', dependencies: [uses, glib_dep]),
    args: ['--tap', '--seed=R02S0123456789abcdef0123456789abcdef'],
    protocol: 'tap',
    suite: 'lending',
    timeout: 120,
  )
endforeach
