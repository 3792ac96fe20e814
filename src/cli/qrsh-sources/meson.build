qrsh_sources = files('../qrsh.c', '../step-client.c', '../step-terminal.c')
