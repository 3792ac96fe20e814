agent_sources += files('clients.c', 'switchboard.c', 'tenant.c', 'warden.c')
