/* Times a line on the caller's terminal. The daemon makes sense of the bytes. */
#include "module.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

enum { CTRL_C = 3, CTRL_D = 4 };

/* A background job would be stopped by its first read, so it has no terminal. */
static int open_terminal(void)
{
	int fd = open("/dev/tty", O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);

	if (fd >= 0 && tcgetpgrp(fd) != getpgrp()) {
		close(fd);
		return -1;
	}
	return fd;
}

bool has_terminal(void)
{
	int fd = open_terminal();

	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

static bool show(int fd, const char *text)
{
	return write(fd, text, strlen(text)) == (ssize_t)strlen(text);
}

/* Reads up to Enter. Gives up on Ctrl-C, Ctrl-D, a pending signal, or silence. */
static bool read_line(int fd, int signals, unsigned timeout, struct frame *answer)
{
	struct pollfd sources[] = { { .fd = fd, .events = POLLIN }, { .fd = signals, .events = POLLIN } };
	int64_t start = microseconds();
	uint8_t byte = 0;

	while (byte != '\r' && byte != '\n') {
		if (TEMP_FAILURE_RETRY(poll(sources, 2, (int)timeout * 1000)) <= 0 || sources[1].revents ||
		    read(fd, &byte, 1) != 1 || byte == CTRL_C || byte == CTRL_D || answer->overflow)
			return false;
		frame_put(answer, &byte, 1);
		frame_put_number(answer, (uint32_t)(microseconds() - start), 4);
	}
	return true;
}

bool time_line(const char *prompt, unsigned timeout, struct frame *answer)
{
	static const int fatal[] = { SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP };
	struct termios saved, raw;
	sigset_t held, previous;
	bool answered = false;

	/* Signals are watched but left pending, so that they strike once the terminal is restored. */
	sigemptyset(&held);
	for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++)
		sigaddset(&held, fatal[i]);
	pthread_sigmask(SIG_BLOCK, &held, &previous);
	int signals = signalfd(-1, &held, SFD_CLOEXEC);
	int fd = open_terminal();
	if (signals < 0 || fd < 0 || tcgetattr(fd, &saved) != 0)
		goto out;

	raw = saved;
	raw.c_lflag &= ~(tcflag_t)(ECHO | ECHONL | ICANON | IEXTEN | ISIG);
	raw.c_cc[VMIN] = 1;
	raw.c_cc[VTIME] = 0;
	/* What was typed ahead has lost its timing. */
	answered = tcsetattr(fd, TCSANOW, &raw) == 0 && tcflush(fd, TCIFLUSH) == 0 && show(fd, prompt) &&
		   read_line(fd, signals, timeout, answer);
	tcsetattr(fd, TCSANOW, &saved);
	show(fd, "\n");
out:
	if (fd >= 0)
		close(fd);
	if (signals >= 0)
		close(signals);
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
	return answered;
}
