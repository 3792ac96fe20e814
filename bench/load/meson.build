executable('bench-submit', 'submit.c', dependencies: [common_dep, glib_dep])
executable('bench-agent', 'agent.c', dependencies: [common_dep, glib_dep])
