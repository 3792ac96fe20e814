# It needs an SSH server, so tests/system/test_hosts_ssh.py starts it.
executable('test-ssh-connection', 'test-connection.c', dependencies: ssh_dep)
