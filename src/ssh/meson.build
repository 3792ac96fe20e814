ssh_uses = [common_dep, dependency('gio-2.0'), dependency('libssh', version: '>= 0.10'), dependency('threads')]

ssh_sources = files(
  'command.c',
  'connection.c',
  'host-key.c',
  'key-installer.c',
  'login.c',
  'output.c',
  'pump.c',
  'settings.c',
  'transport.c',
)

ssh_dep = declare_dependency(
  link_with: static_library('ssh-client', ssh_sources, dependencies: ssh_uses),
  dependencies: ssh_uses,
)
