/* Only async-signal-safe calls. */
#include "agents/shepherd/terminal.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#define PIECE_BYTES 4096
/* More than a terminal holds: what the job left running may write on for ever. */
#define MAX_LAST_PIECES 256

/* Once the output takes no more, the terminal is hung up, so that the job's writes fail too. */
static gboolean
copy_piece (int *master)
{
  char piece[PIECE_BYTES];
  ssize_t size = read (*master, piece, sizeof piece);

  for (ssize_t done = 0, n; done < size; done += n)
    if ((n = write (STDOUT_FILENO, piece + done, size - done)) <= 0)
      {
        close (*master);
        *master = -1;
        return FALSE;
      }
  return size > 0;
}

G_NORETURN static void
end_likewise (int wait_status)
{
  sigset_t fatal;

  if (WIFEXITED (wait_status))
    _exit (WEXITSTATUS (wait_status));
  setrlimit (RLIMIT_CORE, &(struct rlimit){ 0 });
  (void) signal (WTERMSIG (wait_status), SIG_DFL);
  kill (getpid (), WTERMSIG (wait_status));
  sigemptyset (&fatal);
  sigaddset (&fatal, WTERMSIG (wait_status));
  sigprocmask (SIG_UNBLOCK, &fatal, NULL);
  _exit (128 + WTERMSIG (wait_status));
}

/* Closes all else that came from the shepherd. The job's end stays open, so the terminal never reads as
 * ended. */
G_NORETURN static void
copy_until_exit (pid_t child, int master, int slave, int exits)
{
  struct pollfd watches[] = { { STDIN_FILENO, POLLIN }, { STDERR_FILENO + 1, POLLIN } };
  struct signalfd_siginfo news;
  int status = 0;

  dup2 (master, watches[0].fd);
  dup2 (slave, STDERR_FILENO);
  dup2 (exits, watches[1].fd);
  closefrom (watches[1].fd + 1);
  while (poll (watches, G_N_ELEMENTS (watches), -1) < 0 || read (watches[1].fd, &news, sizeof news) < 0 ||
         waitpid (child, &status, WNOHANG) == 0)
    if (!copy_piece (&watches[0].fd) && watches[0].revents & (POLLHUP | POLLERR))
      watches[0].fd = -1;
  for (int i = 0; i < MAX_LAST_PIECES && copy_piece (&watches[0].fd); i++)
    ;
  end_likewise (status);
}

/* Output arrives byte for byte, and a read finds nothing instead of waiting for a person. */
static gboolean
set_modes (int slave)
{
  struct termios modes;

  if (tcgetattr (slave, &modes) < 0)
    return FALSE;
  modes.c_oflag &= ~OPOST;
  modes.c_lflag &= ~(ICANON | ECHO);
  modes.c_cc[VMIN] = modes.c_cc[VTIME] = 0;
  return tcsetattr (slave, TCSANOW, &modes) == 0;
}

gboolean
helm_fork_onto_terminal (gboolean as_input)
{
  int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  int master = open ("/dev/ptmx", flags | O_NONBLOCK);
  int slave = master >= 0 && unlockpt (master) == 0 ? ioctl (master, TIOCGPTPEER, flags) : -1;
  sigset_t all, before, only_child;
  int exits;
  pid_t child;

  sigfillset (&all);
  sigemptyset (&only_child);
  sigaddset (&only_child, SIGCHLD);
  sigprocmask (SIG_SETMASK, &all, &before);
  if (slave < 0 || !set_modes (slave) || ioctl (slave, TIOCSCTTY, 0) < 0 ||
      (exits = signalfd (-1, &only_child, SFD_CLOEXEC | SFD_NONBLOCK)) < 0 || (child = _Fork ()) < 0)
    return FALSE;
  if (child > 0)
    copy_until_exit (child, master, slave, exits);
  for (int fd = as_input ? STDIN_FILENO : STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
    dup2 (slave, fd);
  sigprocmask (SIG_SETMASK, &before, NULL);
  return TRUE;
}
